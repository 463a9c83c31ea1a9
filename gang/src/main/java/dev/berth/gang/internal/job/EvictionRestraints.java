package dev.berth.gang.internal.job;

import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import java.util.Set;

/**
 * What earlier attempts at one dispatch have shown, in which jobs evicted for room that they then
 * lost or did not use. Such a job first evicts last, then is pinned to its room, and at last leaves
 * those victims alone.
 *
 * @param pinned the jobs that neither leave their reserved room nor lose it to another
 * @param spared by preemptor
 */
public record EvictionRestraints(
    Set<Job> evictLast, Set<Job> pinned, SetMultimap<Job, Job> spared) {
  public static final EvictionRestraints NONE =
      new EvictionRestraints(Set.of(), Set.of(), ImmutableSetMultimap.of());

  /** Returns the restraints for the next attempt, from this one's vain victims by preemptor. */
  public EvictionRestraints after(SetMultimap<Job, Job> evictedInVain) {
    Set<Job> jobs = evictedInVain.keySet();
    if (!evictLast.containsAll(jobs)) {
      return new EvictionRestraints(Set.copyOf(Sets.union(evictLast, jobs)), pinned, spared);
    }
    if (!pinned.containsAll(jobs)) {
      return new EvictionRestraints(evictLast, Set.copyOf(Sets.union(pinned, jobs)), spared);
    }
    return new EvictionRestraints(
        evictLast,
        pinned,
        ImmutableSetMultimap.<Job, Job>builder().putAll(spared).putAll(evictedInVain).build());
  }

  /**
   * Whether they keep some job from what it has a right to, so that the next dispatch must try
   * again.
   */
  public boolean denyAnybody() {
    return !pinned.isEmpty();
  }
}
