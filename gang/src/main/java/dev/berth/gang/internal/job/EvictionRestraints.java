package dev.berth.gang.internal.job;

import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import java.util.Set;

/**
 * What earlier attempts at one dispatch have shown, in which jobs evicted for room that they then
 * lost or did not use. Such a job first evicts last, then is pinned to its room, and at last,
 * unless it starts, leaves those victims alone.
 *
 * @param pinned the jobs that neither leave their reserved room nor lose it to another
 * @param spared by preemptor
 */
public record EvictionRestraints(
    Set<Job> evictLast, Set<Job> pinned, SetMultimap<Job, Job> spared) {
  public static final EvictionRestraints NONE =
      new EvictionRestraints(Set.of(), Set.of(), ImmutableSetMultimap.of());

  /**
   * Returns the restraints for the next attempt, which equal these if none would help, from this
   * one's vain victims by preemptor.
   */
  public EvictionRestraints after(SetMultimap<Job, Job> evictedInVain) {
    Set<Job> jobs = evictedInVain.keySet();
    if (!evictLast.containsAll(jobs)) {
      return new EvictionRestraints(Set.copyOf(Sets.union(evictLast, jobs)), pinned, spared);
    }
    if (!pinned.containsAll(jobs)) {
      return new EvictionRestraints(evictLast, Set.copyOf(Sets.union(pinned, jobs)), spared);
    }
    // A job may start at once and yet need its victims gone, for a maximum that it shares.
    SetMultimap<Job, Job> more =
        Multimaps.filterKeys(evictedInVain, job -> !job.minimumMet() || job.reservation() != null);
    return new EvictionRestraints(
        evictLast,
        pinned,
        ImmutableSetMultimap.<Job, Job>builder().putAll(spared).putAll(more).build());
  }

  /** Whether they keep some job from what it has a right to, so that it must be tried again. */
  public boolean denyAnybody() {
    return !pinned.isEmpty();
  }
}
