package dev.berth.gang.internal.policy;

import dev.berth.core.model.Resources;
import dev.berth.gang.model.EvictionReason;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Who may evict whom, apart from the rights of tenants. In each method, {@code wanted} is the least
 * that the preemptor needs to start.
 */
public interface PreemptionPolicy {
  /** Returns the right by which one job may evict another, or null. Asked of every candidate. */
  @Nullable EvictionReason right(JobView preemptor, Resources wanted, JobView victim);

  /** Whether one guaranteed job may evict another of the same tenant. */
  boolean outranks(JobView preemptor, JobView victim);

  /** Whether these pods of one job, which still count as usage, may all be evicted. */
  default boolean allowsCandidate(JobView preemptor, List<Usage> pods) {
    return true;
  }

  /** Whether the victims so far, which no longer count as usage, are not too many. */
  default boolean allowsVictims(
      JobView preemptor, Resources wanted, Supplier<List<Usage>> victims) {
    return true;
  }

  /** Judges a whole plan. The placed pods count as usage, and the victims do not. */
  default boolean allowsPlan(JobView preemptor, List<Usage> placed, List<Usage> victims) {
    return true;
  }

  /** Whether the pods of a queue count towards a guarantee that evicting a victim must keep. */
  default boolean countsTowardsGuarantee(String queue, JobView preemptor, JobView victim) {
    return false;
  }

  // The other methods let the dispatcher skip searches. They must be cheap.

  /** False if no job of this queue, of this priority or lower, has a right to evict. */
  boolean mayEvictAny(String queue, int priority);

  /** False if this job has no right to evict anybody. */
  boolean mayEvictAny(JobView job, Resources wanted);

  /** Whether a higher priority is the only right to evict. */
  boolean evictsOnlyLowerPriority();

  /** False if jobs of one queue, priority and shape may still differ in whom they may evict. */
  default boolean judgesJobsAlike() {
    return true;
  }

  /** Changes whenever usage may have given new rights to a queue's jobs of one priority. */
  default long rightsVersion(String queue, int priority) {
    return 0;
  }
}
