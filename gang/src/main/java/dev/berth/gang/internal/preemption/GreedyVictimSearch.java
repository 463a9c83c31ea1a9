package dev.berth.gang.internal.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import com.google.common.math.IntMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.NodeCapacity;
import dev.berth.gang.internal.state.DispatcherState;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Builds a plan one member at a time, each on the node where room costs least. Costs come from
 * what-if states; only the chosen ones are tried on the ledger, under every filter.
 */
final class GreedyVictimSearch {
  /** How many domains that yield a plan are compared. */
  private static final int DOMAINS_COMPARED = 3;

  private final DispatcherState state;
  private final ClusterState cluster;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final VictimCandidates victims;
  private final boolean local;
  final NodePreemptionCosts costs;
  private boolean foundADomain;

  GreedyVictimSearch(
      DispatcherState state, PlacementRequest request, VictimCandidates victims, boolean local) {
    this.state = state;
    this.cluster = state.cluster();
    this.ledger = state.ledger();
    this.request = request;
    this.victims = victims;
    this.local = local;
    this.costs = new NodePreemptionCosts(cluster, request, victims, local);
  }

  @Nullable Plan plan() {
    Plan best = null;
    int found = 0;
    for (CandidateDomain candidate : cheapestFirst()) {
      foundADomain |= !costs.bounded;
      Plan plan = planIn(candidate, false);
      if (plan == null) {
        continue;
      }
      // One large victim may do for several members, and then fewer gangs stop.
      Plan withLargeVictims =
          plan.cost().gangs() > 1 && !costs.bounded && costs.someVictimIsLarger(candidate)
              ? planIn(candidate, true)
              : null;
      plan =
          withLargeVictims != null && withLargeVictims.cost().compareTo(plan.cost()) < 0
              ? withLargeVictims
              : plan;
      best = best == null || plan.cost().compareTo(best.cost()) < 0 ? plan : best;
      if (++found == DOMAINS_COMPARED) {
        break;
      }
    }
    return best;
  }

  /** After {@link #plan}: whether any domain would have room enough with all its victims gone. */
  boolean foundADomain() {
    return foundADomain;
  }

  /**
   * Orders the domains by the highest-tier victim that they need, then by how many nodes need any.
   */
  private List<CandidateDomain> cheapestFirst() {
    DomainSelector selector = new DomainSelector(cluster, request);
    if (selector.isFixed()) {
      return selector.domains().stream().filter(CandidateDomain::widest).toList();
    }
    List<CandidateDomain> domains =
        new ArrayList<>(selector.ranked(selector.capacities(costs.cleared)));
    if (domains.size() <= 1) {
      return domains;
    }
    Map<CandidateDomain, PreemptionCost> estimates = Maps.toMap(domains, this::estimate);
    domains.sort(Comparator.comparing(candidate -> requireNonNull(estimates.get(candidate))));
    // The widest domain has every choice, so it always gets its turn.
    domains.stream()
        .filter(CandidateDomain::widest)
        .findFirst()
        .filter(candidate -> domains.indexOf(candidate) >= DOMAINS_COMPARED)
        .ifPresent(
            candidate ->
                Collections.swap(domains, DOMAINS_COMPARED - 1, domains.indexOf(candidate)));
    return domains;
  }

  private PreemptionCost estimate(CandidateDomain candidate) {
    PodSet largest = request.largestFirst().get(0);
    List<NodeCost> options = costs.options(largest, candidate);
    if (options.isEmpty()) {
      return PreemptionCost.NOTHING;
    }
    int perNode =
        new NodeCapacity(cluster, request, largest, candidate.cellRequest())
            .copies(costs.cleared[options.get(0).slot()]);
    int nodes =
        IntMath.divide(
            Math.min(request.needed(), largest.size()), Math.max(1, perNode), RoundingMode.CEILING);
    return options.stream()
        .map(NodeCost::cost)
        .collect(Comparators.least(nodes, Comparator.<PreemptionCost>naturalOrder()))
        .stream()
        .reduce(PreemptionCost.NOTHING, PreemptionCost::plus);
  }

  private @Nullable Plan planIn(CandidateDomain candidate, boolean preferLargeVictims) {
    // Costs are worked out before anything is taken.
    List<PodSet> podSets = request.placementOrder();
    List<List<NodeCost>> options =
        podSets.stream().map(podSet -> costs.options(podSet, candidate)).toList();
    try (Transaction transaction = ledger.begin()) {
      PreemptionScenario scenario = new PreemptionScenario(state, request);
      GangPlacer placer = state.placer(request);
      MinMemberTracker progress = new MinMemberTracker(request);
      List<Allocation> placed = new ArrayList<>();
      for (int g = 0; g < podSets.size(); g++) {
        PodSet podSet = podSets.get(g);
        Comparator<NodeCost> order =
            order(
                preferLargeVictims,
                Math.min(podSet.size(), request.needed() - progress.placed()),
                podSet);
        PriorityQueue<NodeCost> queue =
            new PriorityQueue<>(Math.max(1, options.get(g).size()), order);
        queue.addAll(options.get(g));
        while (progress.wants(podSet)) {
          Task task = progress.next(podSet);
          Allocation allocation =
              placer.book(podSet, task, candidate.scope(), candidate.cellRequest());
          allocation =
              allocation != null
                  ? allocation
                  : makeRoom(podSet, task, candidate, queue, scenario, placer);
          if (allocation == null) {
            break;
          }
          placed.add(allocation);
          progress.add(podSet, 1);
        }
      }
      if (progress.done()) {
        scenario.reprieve(placed, local);
      }
      Plan plan =
          progress.done() && scenario.justifies(placed) ? Plan.of(placed, scenario.taken()) : null;
      transaction.rollback();
      return plan;
    }
  }

  private static Comparator<NodeCost> order(
      boolean preferLargeVictims, int members, PodSet podSet) {
    long wanted = members * podSet.pod().requests().get(Resource.GPU);
    return (one, other) -> {
      int order = one.cost().compareTier(other.cost());
      if (order == 0 && preferLargeVictims) {
        order =
            Double.compare(
                yieldOf(other.cost(), wanted, members), yieldOf(one.cost(), wanted, members));
      }
      order = order != 0 ? order : one.cost().compareTo(other.cost());
      return order != 0 ? order : Integer.compare(one.slot(), other.slot());
    };
  }

  /** How much of what is wanted each stopped gang frees. */
  private static double yieldOf(PreemptionCost cost, long wantedCards, int members) {
    double freed =
        wantedCards > 0
            ? (double) Math.min(cost.cards(), wantedCards)
            : Math.min(cost.pods(), members);
    return freed / Math.max(1, cost.gangs());
  }

  private @Nullable Allocation makeRoom(
      PodSet podSet,
      Task task,
      CandidateDomain candidate,
      PriorityQueue<NodeCost> queue,
      PreemptionScenario scenario,
      GangPlacer placer) {
    NodeCapacity capacity = new NodeCapacity(cluster, request, podSet, candidate.cellRequest());
    for (NodeCost stale = queue.poll(); stale != null; stale = queue.poll()) {
      NodeState node = ledger.at(stale.slot());
      List<Victim> here = victims.on(node);
      NodeCost option = costs.now(stale.slot(), here, capacity);
      if (option.slot() < 0) {
        continue;
      }
      foundADomain = true;
      if (!queue.isEmpty()
          && !option.cost().equals(stale.cost())
          && queue.comparator().compare(option, queue.peek()) > 0) {
        queue.add(option);
        continue;
      }
      // The cost ignores rules between pods. If these victims are too few, try all on the node.
      for (List<Victim> chosen :
          local || option.victims().size() == here.size()
              ? List.of(option.victims())
              : List.of(option.victims(), here)) {
        try (Transaction step = ledger.begin()) {
          Allocation allocation =
              scenario.take(chosen)
                  ? placer.book(
                      podSet, task, Scope.of(List.of(node.name())), candidate.cellRequest())
                  : null;
          if (allocation != null) {
            step.commit();
            queue.add(option);
            return allocation;
          }
        }
      }
    }
    return null;
  }
}
