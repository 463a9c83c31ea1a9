package dev.berth.gang.internal.preemption;

import dev.berth.gang.internal.job.Job;
import java.util.List;

/**
 * Where a search's victims come from: exactly for one job, and as bounds for any {@link Occupants}
 * entry.
 */
interface VictimSource {
  /** The rank of an entry that is no victim. */
  long NEVER = Long.MAX_VALUE;

  /** Asked at most once for a job, before any of its pods is taken. */
  List<Victim> of(Job job);

  /** No victim that frees the entry's pod has a lower rank. */
  long leastRank(int slot, long[] row, int entry);

  /** A victim loses at least the sum of this over its pods. */
  long leastWork(int slot, long[] row, int entry);
}
