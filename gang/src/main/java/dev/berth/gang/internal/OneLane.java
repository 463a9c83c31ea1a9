package dev.berth.gang.internal;

import dev.berth.core.decision.Reason;
import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.EvictionRule;
import dev.berth.gang.model.Gang;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The rules without queues: everybody waits in one lane, and nobody has a limit. */
public final class OneLane implements SharingRules {
  private final @Nullable EvictionRule rule;
  private Roster roster = new Roster();

  /** With no rule, a higher priority evicts a lower. */
  public OneLane(@Nullable EvictionRule rule) {
    this.rule = rule;
  }

  @Override
  public void attach(Office office) {
    roster = office.roster;
  }

  @Override
  public String lane(Gang gang) {
    return "";
  }

  @Override
  public @Nullable Reason rejection(Gang gang) {
    return null;
  }

  @Override
  public List<String> order(Collection<String> lanes) {
    return List.copyOf(lanes);
  }

  @Override
  public @Nullable Reason overLimit(Job job, Resources wanted, Resources booked) {
    return null;
  }

  @Override
  public boolean mayEvictAny(String lane, int priority) {
    return rule != null || roster.hasPriorityBelow(priority);
  }

  @Override
  public boolean evictsOnlyLowerPriority() {
    return rule == null;
  }

  @Override
  public Right right(Job preemptor, Resources wanted, Job victim) {
    return outranks(preemptor, victim) ? Right.PRIORITY : Right.NONE;
  }

  @Override
  public boolean outranks(Job preemptor, Job victim) {
    try {
      return rule == null
          ? preemptor.priority() > victim.priority()
          : rule.mayEvict(preemptor.terms(), victim.terms());
    } catch (Throwable e) {
      throw PluginFailures.of("evictionRule", preemptor.name(), e);
    }
  }

  @Override
  public boolean mayLose(Job preemptor, Resources wanted, List<Allocation> allocations) {
    return true;
  }

  @Override
  public boolean mayHaveLost(Job preemptor, Resources wanted, Supplier<List<Allocation>> taken) {
    return true;
  }

  @Override
  public boolean approves(Job preemptor, List<Allocation> placed, List<Allocation> taken) {
    return true;
  }

  @Override
  public boolean judgesJobsAlike() {
    return rule == null;
  }

  @Override
  public long rightsVersion() {
    return 0;
  }
}
