package dev.berth.gang.internal.preemption;

import dev.berth.gang.internal.job.Job;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a search's victims come from: exactly for one job, and as bounds for any node. */
interface VictimSource extends EntryCosts {
  /**
   * Costs that hold for every request, and so can be indexed.
   *
   * @param kind equal for equal costs, but for their time
   * @param time the second that they are for. They never fall as it goes on
   * @param rankOffset what to add to their ranks above zero, for this source
   * @param exceptions the slots for which they do not hold
   */
  record Floor(Object kind, EntryCosts costs, long time, long rankOffset, BitSet exceptions) {}

  /** Asked at most once for a job, before any of its pods is taken. */
  List<Victim> of(Job job);

  /** Includes the slots that have a victim, or is null for all. */
  @Nullable BitSet nodes();

  @Nullable Floor floor();

  /** False where nobody loses work by a plan, so that the first good one will do. */
  boolean isWorthImproving();
}
