package dev.berth.gang.internal.preemption;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.policy.PreemptionRights;
import dev.berth.gang.internal.state.Durations;
import dev.berth.gang.model.DisruptionBudget;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The reasons for which nobody is evicted. */
final class Obstacles {
  private Obstacles() {}

  static Reason budget(DisruptionBudget budget) {
    String left =
        budget.allowed() == 0
            ? "no eviction"
            : "only " + budget.allowed() + (budget.allowed() == 1 ? " eviction" : " evictions");
    return Reason.of(
        ReasonCode.DISRUPTION_BUDGET,
        budget.name(),
        "budget \"" + budget.name() + "\" allows " + left);
  }

  static Reason guarantee(PreemptionRights.Borrowed borrowed) {
    String has =
        borrowed.amount() <= 0
            ? "is within its guarantee of " + borrowed.resource()
            : "borrows only "
                + borrowed.resource().format(borrowed.amount())
                + " "
                + borrowed.resource();
    return Reason.of(
        ReasonCode.QUEUE_GUARANTEE, borrowed.queue(), "queue \"" + borrowed.queue() + "\" " + has);
  }

  static Reason notEvictable(Job job, Allocation pod) {
    return Reason.of(ReasonCode.PROTECTED, job.name(), pod.name() + " is not evictable");
  }

  /** The shield is what protects the sharer, or null if there is no right to it. */
  static Reason shared(
      Job job, Allocation pod, String what, String sharer, @Nullable Reason shield) {
    String shares = pod.name() + " shares " + what + " with " + sharer;
    return shield == null
        ? Reason.of(ReasonCode.PROTECTED, job.name(), shares + ", which this gang may not evict")
        : Reason.of(shield.code(), shield.subject(), shares + ", and " + shield.message());
  }

  static Reason refusedByHost(Job job) {
    return Reason.of(
        ReasonCode.PROTECTED,
        job.name(),
        "the eviction of " + job.name() + " has just been refused");
  }

  static Reason minRuntime(Job job, Duration left) {
    return Reason.of(
        ReasonCode.MIN_RUNTIME,
        job.name(),
        job.name() + " has " + Durations.words(left) + " of its minimum run time left");
  }
}
