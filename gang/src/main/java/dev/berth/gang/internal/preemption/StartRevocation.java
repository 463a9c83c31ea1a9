package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * A gang that regained its minimum in this dispatch looks as if it could only be evicted whole.
 * Taking back the starts that the host has not seen may make the room, and stops no pod. So may
 * taking only the room that a gang has reserved.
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
   * Returns the plan with a revocation or reservation in place of each evicted gang whose older
   * members can stay.
   */
  public Plan insteadOfEvictions(Job job, Plan first) {
    Plan plan = first;
    for (Victim victim : first.victims()) {
      if (isPartlyRevocable(victim)) {
        plan = takingPart(job, plan, victim, Victim.Kind.REVOCATION, actions::isRevocable);
      }
      if (!victim.companions().isEmpty() && Iterables.all(victim.pods(), actions::isRevocable)) {
        // A pod that never starts shares nothing.
        plan = takingPart(job, plan, victim, victim.kind(), any -> true);
      }
      if (hasReservedRoom(victim)) {
        plan = takingPart(job, plan, victim, Victim.Kind.RESERVATION, Allocation::isReserved);
      }
    }
    return plan;
  }

  /** If part of a gang will do, those who were to go only as its sharers stay too. */
  private Plan takingPart(
      Job job, Plan plan, Victim gang, Victim.Kind kind, Predicate<Allocation> part) {
    int index = plan.victims().indexOf(gang);
    if (index < 0) {
      return plan;
    }
    Plan less = withPart(plan, index, kind, part);
    Plan least = less.without(gang.companions());
    if (stillWorks(job, least)) {
      return least;
    }
    if (gang.companions().isEmpty() || !stillWorks(job, less)) {
      return plan;
    }
    for (Victim companion : gang.companions()) {
      Plan smaller = less.without(List.of(companion));
      less = stillWorks(job, smaller) ? smaller : less;
    }
    return less;
  }

  /** Returns the gangs that a plan may evict only because of a start that it takes back. */
  public List<Job> evictableOnlyByRevokedStarts(Plan plan) {
    List<Job> found = new ArrayList<>(borrowersOnlyByRevokedStarts(plan));
    for (Victim victim : state.cluster().hasCells() ? plan.victims() : List.<Victim>of()) {
      // On a node that has tenants, priority does not count among borrowers.
      if (victim.reason() == EvictionReason.PRIORITY
          && isPartlyRevocable(victim)
          && Iterables.all(
              victim.pods(),
              pod ->
                  !pod.isLive()
                      || actions.isRevocable(pod)
                      || state.cluster().cells().hasTenants(pod.node()))) {
        found.add(victim.job());
      }
    }
    return found;
  }

  private List<Job> borrowersOnlyByRevokedStarts(Plan plan) {
    Predicate<Victim> unseen =
        victim -> victim.stopsPods() && Iterables.all(victim.pods(), actions::isRevocable);
    if (!Iterables.any(plan.victims(), unseen::test)) {
      return List.of();
    }
    Map<Allowance, Long> totals = new HashMap<>();
    Map<Allowance, Long> units = new HashMap<>();
    for (Victim victim : plan.victims()) {
      for (Allowance.Draw draw : victim.draws()) {
        totals.merge(draw.allowance(), draw.amount(), Long::sum);
        if (!unseen.test(victim) && draw.unit() != Allowance.UNBOUND) {
          units.merge(draw.allowance(), draw.unit(), Math::max);
        }
      }
    }
    units
        .entrySet()
        .removeIf(
            unit -> unit.getKey().allows(totals.getOrDefault(unit.getKey(), 0L), unit.getValue()));
    return plan.victims().stream()
        .filter(victim -> victim.isReclaimed() && victim.stopsPods() && !unseen.test(victim))
        .filter(
            victim -> Iterables.any(victim.draws(), draw -> units.containsKey(draw.allowance())))
        .map(Victim::job)
        .toList();
  }

  private boolean isPartlyRevocable(Victim victim) {
    return victim.kind() == Victim.Kind.GANG
        && victim.pods().size() > 1
        && victim.reason() != EvictionReason.OVER_SKU
        && actions.mayRevoke(victim.job())
        && victim.pods().stream().anyMatch(actions::isRevocable)
        && victim.pods().stream().anyMatch(pod -> pod.isLive() && !actions.isRevocable(pod));
  }

  private static boolean hasReservedRoom(Victim victim) {
    return victim.kind() == Victim.Kind.GANG
        && victim.reason() != EvictionReason.OVER_SKU
        && Iterables.any(victim.pods(), Allocation::isReserved);
  }

  private static Plan withPart(Plan plan, int index, Victim.Kind kind, Predicate<Allocation> part) {
    Victim gang = plan.victims().get(index);
    List<Victim> victims = new ArrayList<>(plan.victims());
    victims.set(
        index,
        new Victim(
            gang.job(),
            kind,
            gang.reason(),
            gang.pods().stream().filter(part).toList(),
            gang.cost(),
            kind == gang.kind() ? gang.draws() : List.of(),
            null));
    Set<String> members = gang.pods().stream().map(Allocation::name).collect(Collectors.toSet());
    return plan.with(
        victims, plan.awaited().stream().filter(pod -> !members.contains(pod)).toList());
  }

  private boolean stillWorks(Job job, Plan plan) {
    if (!plan.hasAllCompanions()) {
      return false;
    }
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
