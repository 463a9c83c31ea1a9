package dev.berth.gang.internal.policy;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Who may evict whom, apart from the rights of tenants. In each method, {@code wanted} is the least
 * that the preemptor needs to start.
 */
public interface PreemptionPolicy {
  /**
   * Returns one job's rights, for one search.
   *
   * @param peersExtras at least what the extras of its {@linkplain #isPeer peers} hold
   * @param isShort whether the free room lacks a resource that the job asks for
   */
  PreemptionRights rightsOf(
      JobView preemptor, Resources wanted, Resources peersExtras, Predicate<Resource> isShort);

  /** Whether one job goes before another by priority, which counts only within a queue. */
  boolean outranks(JobView preemptor, JobView victim);

  /** Whether one job's minimum goes before the extras of another that it does not outrank. */
  boolean isPeer(JobView preemptor, JobView victim);

  /** Whether a job's queue is guaranteed what it wants, against the queue of another job. */
  default boolean isGuaranteedAgainst(JobView job, Resources wanted, JobView other) {
    return false;
  }

  /** Returns the guarantee whose use keeps a job from reclaiming what others borrow, or null. */
  default @Nullable Reason whyNoReclaim(JobView job, Resources wanted) {
    return null;
  }

  /** How long a gang's minimum is safe after its start, if its queue says. */
  default Optional<Duration> minRuntime(JobView job) {
    return Optional.empty();
  }

  /** Whether the pods of a queue count towards a guarantee that evicting a victim must keep. */
  default boolean countsTowardsGuarantee(String queue, JobView preemptor, JobView victim) {
    return false;
  }

  // The other methods let the dispatcher skip searches. They must be cheap.

  /** False if no job of this queue, of this priority or lower, outranks any that holds room. */
  boolean mayOutrankAny(String queue, int priority);

  /** False if no job of this queue can reclaim. */
  default boolean mayReclaim(String queue) {
    return false;
  }

  /**
   * No job of this queue that needs more thousandths of cards is within any guarantee. Negative if
   * none is.
   */
  default long mostGuaranteed(String queue) {
    return -1;
  }

  /** Like {@link #mostGuaranteed(String)}, for jobs that can use only these card models. */
  default long mostGuaranteed(String queue, Set<String> models) {
    return mostGuaranteed(queue);
  }

  /** False if this job cannot reclaim. */
  default boolean mayReclaim(JobView job, Resources wanted) {
    return false;
  }

  /** False if the policy gives no right but those of priority. */
  boolean evictsOnlyLowerPriority();

  /** False if jobs of one queue, priority and shape may still differ in whom they may evict. */
  default boolean judgesJobsAlike() {
    return true;
  }

  /**
   * Changes whenever usage may have given new rights to a queue's jobs of one priority and size.
   */
  default long rightsVersion(String queue, int priority, Resources wanted) {
    return 0;
  }
}
