package dev.berth.gang.internal.preemption;

/** Lower bounds on what it costs to free the pod of an {@link Occupants} entry. */
interface EntryCosts {
  /** The rank of an entry that is no victim. */
  long NEVER = Long.MAX_VALUE;

  /** No victim that frees the entry's pod has a lower rank. */
  long leastRank(int slot, long[] row, int entry);

  /** A victim loses at least the sum of this over its pods. */
  long leastWork(int slot, long[] row, int entry);
}
