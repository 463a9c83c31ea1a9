package dev.berth.gang.internal.preemption;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionReason;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Victims taken off the ledger for one attempt, in the caller's transaction. */
final class PreemptionScenario {
  private final DispatcherState state;
  private final Ledger ledger;
  private final PlacementRequest request;
  private List<ChosenVictim> taken = List.of();

  PreemptionScenario(DispatcherState state, PlacementRequest request) {
    this.state = state;
    this.ledger = state.ledger();
    this.request = request;
  }

  List<ChosenVictim> taken() {
    return taken;
  }

  /** Takes all the victims, or none if their minimums, budgets or guarantees do not allow it. */
  boolean take(Collection<Victim> victims) {
    try (Transaction step = ledger.begin()) {
      List<ChosenVictim> after = new ArrayList<>(taken);
      for (Victim victim : victims) {
        if (!take(victim, after)) {
          return false;
        }
      }
      set(after);
      boolean allowed =
          (state.budgets().isEmpty() || state.budgets().allow(boundByBudgets()))
              && state
                  .preemption()
                  .allowsVictims(request.job(), request.least(), this::takenByPolicy);
      if (allowed) {
        step.commit();
      }
      return allowed;
    }
  }

  private void set(List<ChosenVictim> next) {
    List<ChosenVictim> before = taken;
    ledger.onRollback(() -> taken = before);
    taken = next;
  }

  private boolean take(Victim victim, List<ChosenVictim> all) {
    Job job = victim.job();
    List<Allocation> allocations = victim.allocations(ledger);
    if (allocations.isEmpty() || allocations.get(0).isTerminating()) {
      return true;
    }
    if (victim.kind() == Victim.Kind.EXTRA
        && !job.canSpare(job.task(allocations.get(0).name()).role())) {
      return false;
    }
    Evictor.simulate(victim, allocations, ledger);
    if (victim.reason() == EvictionReason.OVER_SKU) {
      allocations.stream().filter(Allocation::isLive).map(this::cardsAlone).forEach(ledger::add);
    }
    all.add(
        new ChosenVictim(
            victim,
            victim.kind() == Victim.Kind.GANG ? withEarlier(job, allocations, all) : allocations));
    return true;
  }

  /** Only what a pod uses beyond its SKU may be taken, so its cards and cells stay booked. */
  private Allocation cardsAlone(Allocation allocation) {
    Pod.Builder pod = Pod.builder(allocation.name());
    allocation.pod().gpuClaims().forEach(pod::gpuClaim);
    return Allocation.of(
            pod.build(), requireNonNull(ledger.node(allocation.node())), allocation.gpusByClaim())
        .ownedBy(allocation.owner())
        .chargedTo(allocation.charge())
        .in(Placement.State.TERMINATING);
  }

  /** A gang is one victim, so it includes what was taken from it before. */
  private static List<Allocation> withEarlier(
      Job job, List<Allocation> allocations, List<ChosenVictim> all) {
    Map<String, Allocation> byName = new LinkedHashMap<>();
    allocations.forEach(allocation -> byName.put(allocation.name(), allocation));
    for (Iterator<ChosenVictim> each = all.iterator(); each.hasNext(); ) {
      ChosenVictim earlier = each.next();
      if (earlier.victim().job().equals(job)) {
        earlier.allocations().forEach(allocation -> byName.put(allocation.name(), allocation));
        each.remove();
      }
    }
    return List.copyOf(byName.values());
  }

  private List<Allocation> boundByBudgets() {
    return allocations(
        victim -> victim.stopsPods() && !Victim.overridesProtection(victim.reason()));
  }

  private List<Usage> takenByPolicy() {
    return Job.usageOf(allocations(Victim::isByPolicy));
  }

  private List<Allocation> allocations(Predicate<Victim> which) {
    return taken.stream()
        .filter(t -> which.test(t.victim()))
        .flatMap(t -> t.allocations().stream())
        .toList();
  }

  private boolean policyAllows(List<Allocation> placed) {
    return state.preemption().allowsPlan(request.job(), Job.usageOf(placed), takenByPolicy());
  }

  /** Whether the victims' reasons hold with these members booked. */
  boolean justifies(List<Allocation> placed) {
    return taken.stream()
            .allMatch(t -> t.victim().reason() != EvictionReason.OVER_SKU || crowdsOut(t, placed))
        && policyAllows(placed);
  }

  /** Another tenant's work gives way only to a neighbour within its SKU. */
  private boolean crowdsOut(ChosenVictim pod, List<Allocation> placed) {
    return pod.allocations().stream()
        .filter(this::exceedsSku)
        .anyMatch(
            theirs ->
                placed.stream()
                    .anyMatch(ours -> ours.node().equals(theirs.node()) && !exceedsSku(ours)));
  }

  private boolean exceedsSku(Allocation allocation) {
    return state
        .cluster()
        .cells()
        .exceedsSku(allocation.pod(), allocation.gpuCost(), allocation.node());
  }

  /**
   * Puts back, the costliest first, each victim beside which the booked members can stay as they
   * are.
   */
  void reprieve(List<Allocation> placed, boolean local) {
    Map<String, List<Allocation>> byNode =
        placed.stream().collect(Collectors.groupingBy(Allocation::node));
    List<ChosenVictim> costliestFirst = new ArrayList<>(taken);
    costliestFirst.sort(Comparator.comparing((ChosenVictim t) -> t.victim().cost()).reversed());
    boolean approved = policyAllows(placed);
    for (ChosenVictim chosen : costliestFirst) {
      List<Allocation> affected =
          local
              ? chosen.allocations().stream()
                  .map(Allocation::node)
                  .distinct()
                  .flatMap(node -> byNode.getOrDefault(node, List.of()).stream())
                  .toList()
              : placed;
      if (spare(chosen, affected.isEmpty() ? placed.subList(0, 1) : affected, placed, approved)) {
        approved = approved || policyAllows(placed);
      }
    }
  }

  /** Puts one victim back, unless the members or the policy's approval need it gone. */
  private boolean spare(
      ChosenVictim chosen, List<Allocation> affected, List<Allocation> placed, boolean approved) {
    try (Transaction step = ledger.begin()) {
      affected.forEach(member -> ledger.remove(member.name()));
      for (Allocation allocation : chosen.allocations()) {
        ledger.remove(allocation.name());
        if (!state.cluster().quotas().canBook(allocation)) {
          return false;
        }
        ledger.add(allocation);
      }
      if (!state.cluster().rebook(affected) || !state.withinLimit(request.job(), placed)) {
        return false;
      }
      set(without(chosen));
      if (approved && !policyAllows(placed)) {
        return false;
      }
      step.commit();
      return true;
    }
  }

  @SuppressWarnings("ReferenceEquality") // Comparing their allocations would take far longer.
  private List<ChosenVictim> without(ChosenVictim spared) {
    return taken.stream().filter(other -> other != spared).toList();
  }
}
