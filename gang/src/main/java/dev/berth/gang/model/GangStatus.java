package dev.berth.gang.model;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.topology.Domain;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Where a gang stood at one moment. Immutable. Berth implements this; users only read it. */
public interface GangStatus {
  /** How far a gang has come. Later releases may add states, so give a switch a default. */
  enum State {
    /** Below its minimum, with no room promised. */
    WAITING,
    /** Below its minimum, and holding room until others have left. */
    RESERVING,
    /** Its minimum is met, though extras may wait. */
    RUNNING,
    /** It names something that it cannot have, and has ended. From a dry run: it would. */
    REJECTED,
    /** It waits to be resumed. Its pods may still be leaving. */
    SUSPENDED,
    /** It was cancelled or has failed, and ends once its pods are gone. */
    STOPPING,
    /** No member is left to run, and at least its minimum have succeeded. */
    SUCCEEDED,
    FAILED,
    CANCELLED;

    /** Whether nothing more can happen to such a gang. */
    public boolean hasEnded() {
      return this == SUCCEEDED || this == FAILED || this == CANCELLED || this == REJECTED;
    }
  }

  String gang();

  State state();

  /** Whether its pods are, or will be, charged to its tenant's quota. */
  boolean guaranteed();

  /** What its members hold, in any {@linkplain Placement#state state}, in the order submitted. */
  List<Placement> placements();

  /** The members that hold nothing. */
  List<String> waiting();

  /** How many members must run or have succeeded. */
  int minimum();

  /** How many members run, have succeeded, or fitted in the attempt that came closest. */
  int fitted();

  /**
   * Why members wait: the cause for the gang, then the nodes' reasons for {@link #blockedBy}. For a
   * gang that is stopping or did not succeed, why that is.
   */
  List<Reason> reasons();

  /** Why one member waits. Empty if it does not. */
  List<Reason> reasonsFor(String pod);

  /** The member that found no node in the attempt that came closest. */
  Optional<String> blockedBy();

  /** The domain of that attempt, unless it was the whole cluster. */
  Optional<Domain> closestDomain();

  /** For a gang that holds room: when the pods in its way end, if they all state a run time. */
  Optional<Instant> expectedStart();

  /** The full name of the queue that it is in, whether or not it named one. Empty for none. */
  default String queue() {
    return "";
  }

  default int priority() {
    return 0;
  }

  /**
   * Its place among the gangs of its queue that are waiting or reserving; 1 is tried first. Only
   * {@code status} and {@code gangs} work it out.
   */
  default OptionalInt position() {
    return OptionalInt.empty();
  }

  /** In the order added. A gang that was created also lists those that have ended. */
  default List<MemberStatus> members() {
    return List.of();
  }

  /** How often it has been requeued after an eviction or a loss. */
  default int requeues() {
    return 0;
  }

  /**
   * While it is being moved: for each pod that stops, or its replacement, the node on which it is
   * to run.
   */
  default Map<String, String> destination() {
    return Map.of();
  }

  default Optional<Instant> endedAt() {
    return Optional.empty();
  }
}
