package dev.berth.gang.internal.policy;

import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.EvictionRule;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Eviction rights without queues.
 *
 * @param rule the user's; without one, a higher priority evicts a lower
 * @param anyBelow whether any evictable pod has a lower priority than the given one
 */
public record PriorityPreemption(@Nullable EvictionRule rule, IntPredicate anyBelow)
    implements PreemptionPolicy {
  @Override
  public PreemptionRights rightsOf(
      JobView preemptor, Resources wanted, Resources peersExtras, Predicate<Resource> isShort) {
    EvictionReason reason = rule == null ? EvictionReason.PRIORITY : EvictionReason.EVICTION_RULE;
    return victim -> outranks(preemptor, victim) ? reason : null;
  }

  @Override
  public boolean outranks(JobView preemptor, JobView victim) {
    try {
      return rule == null
          ? preemptor.priority() > victim.priority()
          : rule.mayEvict(preemptor.spec(), victim.spec());
    } catch (Throwable e) {
      throw PluginFailures.of("evictionRule", preemptor.spec().name(), e);
    }
  }

  @Override
  public boolean isPeer(JobView preemptor, JobView victim) {
    return rule == null && preemptor.priority() == victim.priority();
  }

  @Override
  public boolean mayOutrankAny(String queue, int priority) {
    return rule != null || anyBelow.test(priority);
  }

  @Override
  public boolean evictsOnlyLowerPriority() {
    return rule == null;
  }

  @Override
  public boolean judgesJobsAlike() {
    return rule == null;
  }
}
