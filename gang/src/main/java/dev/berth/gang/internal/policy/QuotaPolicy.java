package dev.berth.gang.internal.policy;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Who may use a queue, and how much it may hold. By default there is no limit. */
public interface QuotaPolicy {
  /** Returns the queue for a gang of these pods that names none. Empty for none. */
  default String queueFor(List<Pod> pods) {
    return "";
  }

  /** Returns why these pods may not use a queue, or null. */
  default @Nullable Reason rejection(String queue, List<Pod> pods) {
    return null;
  }

  /**
   * Returns the limit that the job would pass by taking {@code wanted}, or null. Reserved and
   * terminating pods count.
   *
   * @param booked the part of {@code wanted} that counts as usage already
   */
  default @Nullable Reason overLimit(JobView job, Resources wanted, Resources booked) {
    return null;
  }

  /** Whether a running job, once stopped, would be one more than its user may run. */
  default boolean isOneGangTooMany(JobView job) {
    return false;
  }

  /** No job of this queue can take more thousandths of cards without evicting. */
  default long mostAllowed(String queue) {
    return Long.MAX_VALUE;
  }

  /**
   * Like {@link #mostAllowed}, for each user of this queue. Null if it does not limit their cards.
   */
  default @Nullable ToLongFunction<String> mostAllowedByUser(String queue) {
    return null;
  }

  /**
   * Whether a job would use up its queue's guarantee, within which a holder of that queue could
   * reclaim {@code held}.
   */
  default boolean takesGuaranteeFrom(
      JobView job, Resources wanted, Resources booked, Resources held) {
    return false;
  }

  /** Whether any limit applies to a job. */
  default boolean hasMaximum(JobView job) {
    return false;
  }

  /** Returns a test for the jobs whose pods count towards some limit of this one. */
  default Predicate<JobView> sharesALimitWith(JobView job) {
    return other -> false;
  }

  /** Whether a job would use up a maximum that a holder needs in order to take {@code held}. */
  default boolean takesFromHolder(
      JobView job, Resources wanted, Resources booked, JobView holder, Resources held) {
    return false;
  }

  /** Whether the job's queue is guaranteed this much more. */
  default boolean isGuaranteed(JobView job, Resources wanted) {
    return false;
  }

  /** Whether costs are to list cards by model too. */
  default boolean chargesModels() {
    return false;
  }

  /**
   * The thousandths of cards of a model that other top-level queues have left of their guarantees.
   */
  default long owedToOthers(JobView job, String model) {
    return 0;
  }

  /** A guarantee by card model, as a limit on where pods go. */
  @FunctionalInterface
  interface ModelGuarantee {
    /** Returns a reason whose shortage is of a model that these pods would borrow, or null. */
    @Nullable Reason exceeded(Resources more);
  }

  /** Those on the job's path that have room for so many cards, the nearest first. */
  default List<ModelGuarantee> modelGuarantees(JobView job, Resources wanted) {
    return List.of();
  }
}
