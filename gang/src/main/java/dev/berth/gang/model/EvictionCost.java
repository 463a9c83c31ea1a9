package dev.berth.gang.model;

import dev.berth.core.model.Placement;
import java.time.Duration;
import java.util.List;

/**
 * Prices victims. Among victims of one kind and priority, the dispatcher evicts the set whose
 * prices add up to the least. It gives nobody a right to evict.
 */
@FunctionalInterface
public interface EvictionCost {
  /**
   * Returns zero or more, in any unit. Asked under the dispatcher's lock, for every possible victim
   * of each plan, so it must be quick and pure. If it throws or is negative, the preemptor waits
   * with that reason.
   */
  long of(Candidate victim);

  /** Pods that could be evicted together. Berth implements this; users only read it. */
  interface Candidate {
    /** The gang's terms. Its members may have changed since they were submitted. */
    Gang gang();

    /** One elastic extra, or every pod of the gang that starts or runs. */
    List<Placement> placements();

    /** False for an extra. */
    boolean wholeGang();

    /**
     * The default price, in card-seconds: the cards times the unsaved time, plus half an hour times
     * the square of the cards and, if the gang stops, four card-hours for starting again. A pod
     * without cards counts 16 cpus as one card.
     */
    long workLost();

    /** The time since the gang started, or since its last reported checkpoint if that is later. */
    Duration unsavedTime();
  }
}
