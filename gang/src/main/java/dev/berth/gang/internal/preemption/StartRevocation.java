package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.policy.PreemptionRights;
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
    for (int i = 0; i < plan.victims().size(); i++) {
      if (isPartlyRevocable(plan.victims().get(i))) {
        Plan cheaper = withRevocation(plan, i);
        plan = stillWorks(job, cheaper) ? cheaper : plan;
      }
    }
    return plan;
  }

  private boolean isPartlyRevocable(Victim victim) {
    return victim.kind() == Victim.Kind.GANG
        && victim.pods().size() > 1
        && victim.reason() != EvictionReason.OVER_SKU
        && actions.mayRevoke(victim.job())
        && victim.pods().stream().anyMatch(actions::isRevocable)
        && victim.pods().stream().anyMatch(pod -> pod.isLive() && !actions.isRevocable(pod));
  }

  private Plan withRevocation(Plan plan, int index) {
    Victim gang = plan.victims().get(index);
    List<Victim> victims = new ArrayList<>(plan.victims());
    victims.set(
        index,
        new Victim(
            gang.job(),
            Victim.Kind.REVOCATION,
            gang.reason(),
            gang.pods().stream().filter(actions::isRevocable).toList(),
            gang.cost(),
            List.of(),
            null));
    Set<String> members = gang.pods().stream().map(Allocation::name).collect(Collectors.toSet());
    return plan.with(
        victims, plan.awaited().stream().filter(pod -> !members.contains(pod)).toList());
  }

  private boolean stillWorks(Job job, Plan plan) {
    try (Transaction trial = ledger.begin()) {
      PreemptionRights rights = new VictimRights(state, PlacementRequest.of(job)).policy();
      plan.awaited().forEach(ledger::remove);
      plan.victims().forEach(victim -> Evictor.simulate(victim, ledger));
      boolean works =
          state.cluster().rebook(plan.placed())
              && PreemptionScenario.excess(state, rights, job, plan.placed(), plan.victims())
                  == null;
      trial.rollback();
      return works;
    }
  }
}
