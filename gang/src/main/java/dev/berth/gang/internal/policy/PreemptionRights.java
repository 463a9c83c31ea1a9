package dev.berth.gang.internal.policy;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.EvictionReason;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What one preemptor may evict. Make it before any victim is off the books. */
public interface PreemptionRights {
  /**
   * What a queue holds of a resource above its guarantee, which may be nothing or less.
   *
   * @param promised whether room that is only reserved is counted
   */
  record Borrowed(String queue, Resource resource, long amount, boolean promised) {
    /** The same for any amount. */
    public Object key() {
      return List.of(queue, resource, promised);
    }
  }

  /**
   * An amount that shrinks as a victim goes.
   *
   * @param decides whether the victim must be a borrower of it
   */
  record Loan(Borrowed borrowed, boolean decides) {}

  /** Returns the right by which the preemptor may evict a job, or null. */
  @Nullable EvictionReason over(JobView victim);

  /** False if the preemptor has no claim on any other queue. */
  default boolean mayReclaim() {
    return false;
  }

  /**
   * At least how many thousandths of cards its own queue must give up in any plan that reclaims.
   */
  default long cardsToGiveUp() {
    return 0;
  }

  /**
   * False if the preemptor has no claim on a queue, or with {@code ifItBorrows} if that borrows
   * nothing.
   */
  default boolean mayReclaimFrom(String queue, boolean ifItBorrows) {
    return false;
  }

  /**
   * Returns the loans that reclaiming pods of this cost would pay back.
   *
   * @param reserved whether they only have room reserved
   */
  default List<Loan> loans(JobView victim, Resources cost, boolean reserved) {
    return List.of();
  }

  /**
   * Returns the guarantee that the preemptor's side passes in a plan, with the shortage, or null.
   * The placed pods count as usage, and the victims do not.
   *
   * @param reclaimedFrom the victims of reclaim
   * @param freed what all the victims held in a queue and those below it
   * @param isShort whether the plan's nodes lacked a resource
   */
  default @Nullable Reason excess(
      Resources placed,
      Collection<? extends JobView> reclaimedFrom,
      Function<String, Resources> freed,
      Predicate<Resource> isShort) {
    return null;
  }

  /**
   * Returns why the preemptor may not have room that its own queue reclaimed from these, or null.
   */
  default @Nullable Reason whyNotReclaimedRoom(Collection<String> lenders) {
    return null;
  }

  /**
   * The card models of which it could reclaim so many thousandths. Null if the model does not
   * matter.
   */
  default @Nullable Set<String> claimableModels(long cards) {
    return null;
  }

  /** False if a queue borrows none of the card models that the preemptor could run on. */
  default boolean mayBorrowItsModels(String queue) {
    return true;
  }

  /** Returns why the preemptor may not reclaim room that a victim has itself reclaimed, or null. */
  default @Nullable Reason whyNotReclaimAgain(JobView victim) {
    return null;
  }
}
