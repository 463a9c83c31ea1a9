package dev.berth.gang.internal.preemption;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionReason;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/*
 * Finds victims and a placement together, on the state after all terminating pods have gone. For a
 * hold, the "victims" are the running pods that it waits for.
 *
 * With few possible victims it tries every set of them, cheapest first, which is exact. With more it
 * builds a plan node by node. That cannot see room which a victim frees elsewhere (a tenant's quota,
 * a queue's maximum, a rule between pods), so where those matter it also takes the cheapest victims
 * in doubling numbers until the gang fits. Either way it then spares every victim that it can.
 */
public final class Preemptor {
  private static final int MAX_EXHAUSTIVE = 8;

  /**
   * Victims times members up to which sparing one is judged by a new search, not on the same cards.
   */
  private static final int MAX_REPRIEVE_SEARCHES = 1024;

  /** Once there is a plan, a cheaper one is sought by doubling among at most this many victims. */
  private static final int MAX_REFINEMENT_CANDIDATES = 256;

  private static final int MAX_REFINEMENTS = 8;

  /** The most victims of one tier that are taken on trial at once. */
  private static final int MAX_DOUBLING_CANDIDATES = 2048;

  private final DispatcherState state;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final VictimCandidates victims;
  private final boolean local;
  private final boolean forHold;

  public Preemptor(DispatcherState state, PlacementRequest request, Reservation.Kind kind) {
    this.forHold = kind == Reservation.Kind.STARVATION;
    this.state = state;
    this.ledger = state.ledger();
    this.request = request;
    this.victims = new VictimCandidates(state, request, forHold);
    this.local = request.isLocal(state.cluster().engine());
  }

  /** Returns a plan, or null. The ledger is left as it was. */
  public @Nullable Plan plan() {
    Runnable letGo =
        forHold && request.job().guaranteed()
            ? state.cluster().quotas().keepBound(request.job().spec().tenant().orElseThrow())
            : () -> {};
    try (Transaction later = ledger.begin()) {
      List<Allocation> leaving = state.jobs().terminating();
      leaving.forEach(allocation -> ledger.remove(allocation.name()));
      Plan plan = leaving.isEmpty() ? null : attempt(List.of(), false);
      if (plan == null && (forHold || VictimCandidates.mayExist(state, request))) {
        plan = withVictims();
        if (plan != null) {
          plan = forHold ? onBlockersNodes(plan) : onOverSkuCards(plan);
        }
      }
      later.rollback();
      return plan == null
          ? null
          : new Plan(plan.placed(), plan.taken(), awaited(plan, leaving), List.of());
    } finally {
      letGo.run();
    }
  }

  /**
   * A job that waits for its own limit should hold the room that frees it, not idle room as well.
   */
  private Plan onBlockersNodes(Plan plan) {
    if (state.withinLimit(request.job(), plan.placed())) {
      return plan;
    }
    Set<String> nodes =
        plan.taken().stream()
            .filter(t -> t.victim().kind() == Victim.Kind.BLOCKER)
            .flatMap(t -> t.allocations().stream())
            .map(Allocation::node)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    try (Transaction transaction = ledger.begin()) {
      List<Allocation> placed =
          new PreemptionScenario(state, request).take(plan.victims()) ? placeAmong(nodes) : null;
      transaction.rollback();
      return placed == null ? plan : Plan.of(placed, plan.taken());
    }
  }

  /**
   * A pod that is evicted for exceeding its SKU also frees its cards and cells. They were not
   * counted in choosing it, so with them some other victims may be spared.
   */
  private Plan onOverSkuCards(Plan plan) {
    List<ChosenVictim> overSku =
        plan.taken().stream().filter(t -> t.victim().reason() == EvictionReason.OVER_SKU).toList();
    if (overSku.isEmpty() || overSku.size() == plan.taken().size()) {
      return plan;
    }
    List<Victim> others = new ArrayList<>(plan.victims());
    overSku.forEach(pod -> others.remove(pod.victim()));
    try (Transaction transaction = ledger.begin()) {
      overSku.forEach(pod -> Evictor.simulate(pod.victim(), pod.allocations(), ledger));
      Plan rest = attempt(List.of(), false);
      rest = rest == null ? attempt(others, true) : rest;
      rest = rest == null ? null : withoutSpareVictims(rest);
      transaction.rollback();
      return rest == null || rest.taken().size() == others.size()
          ? plan
          : Plan.of(rest.placed(), Stream.concat(overSku.stream(), rest.taken().stream()).toList());
    }
  }

  private @Nullable List<Allocation> placeAmong(Set<String> nodes) {
    GangPlacer placer = state.placer(request);
    for (CandidateDomain candidate : new DomainSelector(state.cluster(), request).domains()) {
      List<Allocation> placed = candidate.widest() ? placer.place(candidate.among(nodes)) : null;
      if (placed != null) {
        return placed;
      }
    }
    return null;
  }

  private List<String> awaited(Plan plan, List<Allocation> leaving) {
    Set<String> nodes = plan.placed().stream().map(Allocation::node).collect(Collectors.toSet());
    boolean farReaching = !local || !state.withinLimit(request.job(), plan.placed());
    Stream<Allocation> taken =
        plan.taken().stream()
            .filter(t -> t.victim().stopsPods() || t.victim().kind() == Victim.Kind.BLOCKER)
            .flatMap(t -> t.allocations().stream())
            .filter(Allocation::isLive);
    return Stream.concat(
            taken,
            leaving.stream().filter(allocation -> farReaching || nodes.contains(allocation.node())))
        .map(Allocation::name)
        .toList();
  }

  private @Nullable Plan withVictims() {
    if (new GangPlacer(state.cluster(), request, GangPlacer.Limit.NONE).quotaShortage() != null
        && !victims.couldFreeQuota()) {
      return null;
    }
    List<Victim> few = victims.all(MAX_EXHAUSTIVE);
    if (few.size() <= MAX_EXHAUSTIVE) {
      return few.isEmpty()
          ? null
          : new ExhaustiveVictimSearch(state, request, few).cheapest(set -> attempt(set, false));
    }
    Plan plan = amongMany();
    return plan == null && victims.excludeAffinityTargets() ? amongMany() : plan;
  }

  private @Nullable Plan amongMany() {
    boolean limited = state.isOverLimit(request);
    GreedyVictimSearch greedy = new GreedyVictimSearch(state, request, victims, local);
    Plan best = greedy.plan();
    boolean nodeCostsMislead = limited || !local || request.job().guaranteed();
    if (best == null && (nodeCostsMislead || greedy.foundADomain())) {
      best = byDoubling(victims.all(Integer.MAX_VALUE));
    }
    if (best == null) {
      return null;
    }
    best = demotingInstead(withoutSpareVictims(best));
    boolean improvable =
        (nodeCostsMislead || request.members() > 1) && greedy.costs.anyInLowerTierThan(best.cost());
    return improvable ? withLowerTiers(best) : best;
  }

  private Plan demotingInstead(Plan plan) {
    List<Victim> cheaper = plan.victims().stream().map(Victim::asDemotion).toList();
    Plan other = cheaper.equals(plan.victims()) ? null : attempt(cheaper, false);
    return other == null ? plan : other;
  }

  /** Looks for plans whose victims are all in a lower tier than those of the best so far. */
  private Plan withLowerTiers(Plan first) {
    Plan best = first;
    for (int round = 0; round < MAX_REFINEMENTS; round++) {
      List<Victim> lesser = victims.inLowerTierThan(best.cost(), MAX_REFINEMENT_CANDIDATES);
      Plan other = lesser.size() > MAX_REFINEMENT_CANDIDATES ? null : byDoubling(lesser);
      if (other == null) {
        break;
      }
      best = withoutSpareVictims(other);
    }
    return best;
  }

  private @Nullable Plan byDoubling(List<Victim> all) {
    // Among equals, those that free the job's own limit come first.
    String queue = state.queueOf(request.job());
    all.sort(
        Comparator.comparing(Victim::cost, PreemptionCost::compareTier)
            .thenComparing(victim -> !state.queueOf(victim.job()).equals(queue))
            .thenComparing(Victim::cost));
    Multiset<PreemptionCost.Tier> byTier = HashMultiset.create();
    all.removeIf(victim -> byTier.add(victim.cost().tier(), 1) >= MAX_DOUBLING_CANDIDATES);
    for (int count = 0; count < all.size(); ) {
      count = nextCount(all, count);
      Plan plan = attempt(all.subList(0, count), true);
      if (plan != null) {
        return plan;
      }
    }
    return null;
  }

  /** Doubles, but stops at the end of a tier, so that a higher one is entered only if need be. */
  private static int nextCount(List<Victim> sorted, int count) {
    int limit = Math.min(sorted.size(), Math.max(4, 2 * count));
    int next = count + 1;
    while (next < limit && sorted.get(next).cost().tier() == sorted.get(count).cost().tier()) {
      next++;
    }
    return next;
  }

  private Plan withoutSpareVictims(Plan first) {
    Plan plan = first;
    if ((long) plan.taken().size() * request.needed() <= MAX_REPRIEVE_SEARCHES) {
      for (Victim victim :
          plan.victims().stream().sorted(Comparator.comparing(Victim::cost).reversed()).toList()) {
        List<Victim> others = new ArrayList<>(plan.victims());
        Plan smaller = others.remove(victim) && !others.isEmpty() ? attempt(others, false) : null;
        plan = smaller == null ? plan : smaller;
      }
    }
    return plan;
  }

  /**
   * With {@code bestEffort}, takes those that it may and then spares what it can; otherwise takes
   * exactly these.
   */
  private @Nullable Plan attempt(Collection<Victim> chosen, boolean bestEffort) {
    try (Transaction transaction = ledger.begin()) {
      PreemptionScenario scenario = new PreemptionScenario(state, request);
      if (!scenario.take(chosen)) {
        if (!bestEffort) {
          return null;
        }
        chosen.forEach(victim -> scenario.take(List.of(victim)));
      }
      List<Allocation> placed = state.placer(request).place();
      if (placed != null && bestEffort) {
        scenario.reprieve(placed, local);
      }
      Plan plan =
          placed != null && scenario.justifies(placed) ? Plan.of(placed, scenario.taken()) : null;
      transaction.rollback();
      return plan;
    }
  }
}
