package dev.berth.gang.model;

import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.topology.Audit;
import java.util.List;
import java.util.Map;

/**
 * Something for the host to do or to know, in order. Actions are immutable values that Berth
 * implements and users only read. Later releases may add kinds: pass over unknown ones.
 */
public interface Action {
  /**
   * Start these pods, and store each one's record with it. Answer for each with {@code started} or
   * {@code startFailed}.
   */
  interface Start extends Action {
    String gang();

    /** The members that start now, which for extras are not all that the gang has. */
    List<Placement> placements();

    /** One for each of {@link #placements}. */
    default List<Attempt> attempts() {
      return List.of();
    }

    /** By pod name. */
    Map<String, PlacementRecord> records();

    /** Returns the record to store with one of {@link #placements}. */
    default PlacementRecord record(Placement placement) {
      String pod = requireNonNull(placement, "placement").pod().name();
      return requireNonNull(records().get(pod), () -> "pod \"" + pod + "\" is not in this start");
    }
  }

  /**
   * Stop these pods. They hold their room until each is reported {@code gone}; the other answer is
   * {@code evictionRefused}.
   */
  interface Evict extends Action {
    /** The victim. */
    String gang();

    List<Placement> placements();

    /** One for each of {@link #placements}. */
    default List<Attempt> attempts() {
      return List.of();
    }

    /** False if they are elastic extras and the gang runs on. */
    boolean wholeGang();

    /** The gang that needs the room. */
    String forGang();

    /** By what right {@link #forGang} takes it. */
    default EvictionReason reason() {
      return EvictionReason.PRIORITY;
    }
  }

  /** Stop these pods, as for an {@link Evict}, though no other gang needs their room. */
  interface Stop extends Action {
    String gang();

    List<Attempt> attempts();

    StopReason reason();
  }

  /** A gang that was created has ended, and none of its pods is left. */
  interface Ended extends Action {
    GangStatus status();

    default String gang() {
      return status().gang();
    }
  }

  /** Store this in place of the pod's earlier record. */
  interface UpdateRecord extends Action {
    String gang();

    String pod();

    PlacementRecord record();
  }

  /** Members have begun to wait, or wait on new terms. It is not repeated as the numbers change. */
  interface Wait extends Action {
    /** As it stood at the end of the dispatch. It has at least one reason. */
    GangStatus status();

    default String gang() {
      return status().gang();
    }
  }

  /** These waiting pods can never be placed as asked, and have been dropped. */
  interface Reject extends Action {
    String gang();

    List<String> pods();

    Reason reason();
  }

  /** A running gang has lost members and is below its minimum. Its other pods keep running. */
  interface BelowMinimum extends Action {
    String gang();

    /** How many run or have succeeded. */
    int memberCount();

    int minimum();

    /** Whether its minimum has yet to be confirmed, so that it has not really run. */
    default boolean stillStarting() {
      return false;
    }
  }

  /** The audit has a new finding, or new figures for a node and resource. */
  interface FindingRaised extends Action {
    Audit.Finding finding();
  }

  /** A finding no longer holds. */
  interface FindingCleared extends Action {
    /** As it was last raised. */
    Audit.Finding finding();
  }
}
