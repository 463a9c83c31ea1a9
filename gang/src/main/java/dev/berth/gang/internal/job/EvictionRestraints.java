package dev.berth.gang.internal.job;

import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multimaps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What earlier attempts at one dispatch have shown, in which jobs evicted for room that they then
 * lost or did not use. Such a job first evicts last, then is pinned to its room, and at last leaves
 * those victims alone.
 *
 * @param pinned the jobs that neither leave their reserved room nor lose it to another
 * @param spared by preemptor
 * @param mustStart the jobs that started at once, and whose victims are spared if they still do
 * @param fallback the restraints to go back to if one of those does not
 * @param settled whether no further attempt is made
 */
public record EvictionRestraints(
    Set<Job> evictLast,
    Set<Job> pinned,
    SetMultimap<Job, Job> spared,
    Set<Job> mustStart,
    @Nullable EvictionRestraints fallback,
    boolean settled) {
  public static final EvictionRestraints NONE =
      new EvictionRestraints(Set.of(), Set.of(), ImmutableSetMultimap.of(), Set.of(), null, false);

  /**
   * Returns the restraints for the next attempt, which equal these if none would help, from this
   * one's vain victims by preemptor.
   */
  public EvictionRestraints after(SetMultimap<Job, Job> evictedInVain) {
    // A job may start at once and yet need its victims gone, for a maximum that it shares.
    if (fallback != null && !Iterables.all(mustStart, Job::minimumMet)) {
      return new EvictionRestraints(
          fallback.evictLast, fallback.pinned, fallback.spared, Set.of(), null, true);
    }
    if (settled || evictedInVain.isEmpty()) {
      return this;
    }
    Set<Job> jobs = evictedInVain.keySet();
    if (!evictLast.containsAll(jobs)) {
      return new EvictionRestraints(
          union(evictLast, jobs), pinned, spared, mustStart, fallback, false);
    }
    if (!pinned.containsAll(jobs)) {
      return new EvictionRestraints(
          evictLast, union(pinned, jobs), spared, mustStart, fallback, false);
    }
    Set<Job> started = Sets.filter(jobs, job -> job.minimumMet() && job.reservation() == null);
    if (!started.containsAll(jobs)) {
      return new EvictionRestraints(
          evictLast,
          pinned,
          sparing(Multimaps.filterKeys(evictedInVain, job -> !started.contains(job))),
          mustStart,
          fallback,
          false);
    }
    return new EvictionRestraints(
        evictLast,
        pinned,
        sparing(evictedInVain),
        union(mustStart, jobs),
        fallback == null ? this : fallback,
        false);
  }

  public EvictionRestraints pinning(Set<Job> jobs) {
    return new EvictionRestraints(
        evictLast, union(pinned, jobs), spared, mustStart, fallback, false);
  }

  private SetMultimap<Job, Job> sparing(SetMultimap<Job, Job> more) {
    return ImmutableSetMultimap.<Job, Job>builder().putAll(spared).putAll(more).build();
  }

  private static Set<Job> union(Set<Job> one, Set<Job> other) {
    return Set.copyOf(Sets.union(one, other));
  }

  /** Whether they keep some job from what it has a right to, so that it must be tried again. */
  public boolean denyAnybody() {
    return !pinned.isEmpty();
  }
}
