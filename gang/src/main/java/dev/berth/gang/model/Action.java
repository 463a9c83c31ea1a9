package dev.berth.gang.model;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.topology.Audit;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Something for the host to do or to know, in order. Later releases may add kinds: pass over
 * unknown ones.
 */
public interface Action {
  /**
   * Start these pods, and store each one's record with it. Answer for each with {@code started} or
   * {@code startFailed}.
   *
   * @param records by pod name
   */
  record Start(String gang, List<Placement> placements, Map<String, PlacementRecord> records)
      implements Action {
    public Start {
      placements = List.copyOf(placements);
      records = Collections.unmodifiableMap(new LinkedHashMap<>(records));
    }
  }

  /**
   * Stop these pods. They hold their room until each is reported {@code gone}; the other answer is
   * {@code evictionRefused}.
   *
   * @param wholeGang false if they are elastic extras and the gang runs on
   * @param forGang the gang that needs the room
   */
  record Evict(String gang, List<Placement> placements, boolean wholeGang, String forGang)
      implements Action {
    public Evict {
      placements = List.copyOf(placements);
    }
  }

  /** Store this in place of the pod's earlier record. */
  record UpdateRecord(String gang, String pod, PlacementRecord record) implements Action {}

  /** Members have begun to wait, or wait on new terms. It is not repeated as the numbers change. */
  record Wait(GangStatus status) implements Action {}

  /** These waiting pods can never be placed as asked, and have been dropped. */
  record Reject(String gang, List<String> pods, Reason reason) implements Action {
    public Reject {
      pods = List.copyOf(pods);
    }
  }

  /**
   * A running gang has lost members and is below its minimum. Its other pods keep running.
   *
   * @param members how many run or have succeeded
   */
  record BelowMinimum(String gang, int members, int minimum) implements Action {}

  /** The audit has a new finding, or new figures for a node and resource. */
  record FindingRaised(Audit.Finding finding) implements Action {}

  /** A finding no longer holds. */
  record FindingCleared(Audit.Finding finding) implements Action {}
}
