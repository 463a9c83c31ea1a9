package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionReason;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A gang that regained its minimum in this dispatch looks as if it could only be evicted whole.
 * Taking back the starts that the host has not seen may make the room, and stops no pod.
 */
public final class StartRevocation {
  private final DispatcherState state;
  private final Ledger ledger;
  private final ActionBuffer actions;

  public StartRevocation(DispatcherState state, ActionBuffer actions) {
    this.state = state;
    this.ledger = state.ledger();
    this.actions = actions;
  }

  /**
   * Returns the plan with a revocation in place of each evicted gang whose older members can stay.
   */
  public Plan insteadOfEvictions(Job job, Plan first) {
    Plan plan = first;
    for (int i = 0; i < plan.taken().size(); i++) {
      if (isPartlyRevocable(plan.taken().get(i))) {
        Plan cheaper = withRevocation(plan, i);
        plan = stillWorks(job, cheaper) ? cheaper : plan;
      }
    }
    return plan;
  }

  private boolean isPartlyRevocable(ChosenVictim taken) {
    Victim victim = taken.victim();
    return victim.kind() == Victim.Kind.GANG
        && taken.allocations().size() > 1
        && victim.reason() != EvictionReason.OVER_SKU
        && actions.mayRevoke(victim.job())
        && taken.allocations().stream().anyMatch(actions::isRevocable)
        && taken.allocations().stream().anyMatch(h -> h.isLive() && !actions.isRevocable(h));
  }

  private Plan withRevocation(Plan plan, int index) {
    ChosenVictim whole = plan.taken().get(index);
    Victim gang = whole.victim();
    List<ChosenVictim> taken = new ArrayList<>(plan.taken());
    taken.set(
        index,
        new ChosenVictim(
            new Victim(gang.job(), Victim.Kind.REVOCATION, gang.reason(), null, gang.cost()),
            whole.allocations().stream().filter(actions::isRevocable).toList()));
    Set<String> members =
        whole.allocations().stream().map(Allocation::name).collect(Collectors.toSet());
    List<String> awaited = plan.awaited().stream().filter(pod -> !members.contains(pod)).toList();
    return new Plan(plan.placed(), taken, awaited, plan.backfilledFor());
  }

  private boolean stillWorks(Job job, Plan plan) {
    try (Transaction trial = ledger.begin()) {
      plan.awaited().forEach(ledger::remove);
      List<Allocation> takenByPolicy = new ArrayList<>();
      for (ChosenVictim taken : plan.taken()) {
        Evictor.simulate(taken.victim(), taken.allocations(), ledger);
        if (taken.victim().isByPolicy()) {
          takenByPolicy.addAll(taken.allocations());
        }
      }
      boolean works =
          state.cluster().rebook(plan.placed())
              && state.withinLimit(job, plan.placed())
              && state
                  .preemption()
                  .allowsPlan(job, Job.usageOf(plan.placed()), Job.usageOf(takenByPolicy));
      trial.rollback();
      return works;
    }
  }
}
