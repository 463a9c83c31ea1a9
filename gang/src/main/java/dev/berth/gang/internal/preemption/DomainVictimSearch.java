package dev.berth.gang.internal.preemption;

import com.google.common.math.IntMath;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.NodeCapacity;
import dev.berth.topology.internal.CellRequest;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the cheapest plan over all domains, by making room node by node. Domains are taken in the
 * order of a lower bound, and skipped once that shows that they cannot win. Of equal plans, the one
 * in the tighter domain wins.
 */
final class DomainVictimSearch {
  /** In a domain with more victims than this, a greedy plan is taken as it is. */
  private static final int MAX_VICTIMS_TO_IMPROVE = 48;

  private static final int STEPS_TO_IMPROVE = 5_000;
  private static final int STEPS_TO_FIND = 50_000;

  private record Ranked(CandidateDomain domain, int position, PreemptionCost bound) {}

  private final SearchContext context;
  private final Ledger ledger;
  private final PlacementRequest request;
  private int stepsToImprove = STEPS_TO_IMPROVE;
  private int stepsToFind = STEPS_TO_FIND;
  private boolean anyDomain;
  private boolean gaveUp;

  DomainVictimSearch(SearchContext context) {
    this.context = context;
    this.ledger = context.ledger();
    this.request = context.request();
  }

  @Nullable Plan plan() {
    Plan best = null;
    PreemptionCost bestCost = null;
    int bestPosition = 0;
    for (Ranked ranked : byBound()) {
      int promise = bestCost == null ? -1 : ranked.bound().compareWork(bestCost);
      if (promise > 0) {
        break;
      }
      Plan plan =
          promise == 0 && ranked.position() > bestPosition
              ? null
              : planIn(ranked.domain(), bestCost);
      if (plan != null) {
        PreemptionCost cost = plan.cost();
        int order = bestCost == null ? -1 : cost.compareSize(bestCost);
        if (order < 0 || (order == 0 && ranked.position() < bestPosition)) {
          best = plan;
          bestCost = cost;
          bestPosition = ranked.position();
        }
      }
    }
    return best;
  }

  /** After a {@link #plan} that failed: whether a search that is not by nodes might find one. */
  boolean mayHaveMissed() {
    return request.job().guaranteed()
        || (anyDomain && (gaveUp || !context.roomDecides() || request.podSets().size() > 1));
  }

  boolean gaveUp() {
    return gaveUp;
  }

  private @Nullable Plan planIn(CandidateDomain domain, @Nullable PreemptionCost toBeat) {
    anyDomain = true;
    GreedyVictimSearch greedy = new GreedyVictimSearch(context, domain, false);
    Plan plan = greedy.plan();
    if (request.needed() == 1 && request.podSets().size() == 1 && !greedy.metALimit()) {
      return plan;
    }
    if (request.needed() > 1
        && (plan == null || plan.victims().size() > 1)
        && mayShareVictims(domain)) {
      plan = cheaper(plan, new GreedyVictimSearch(context, domain, true).plan());
    }
    PreemptionCost bound =
        plan == null || (toBeat != null && toBeat.compareTo(plan.cost()) < 0)
            ? toBeat
            : plan.cost();
    boolean few =
        victimsIn(domain).limit(MAX_VICTIMS_TO_IMPROVE + 1).count() <= MAX_VICTIMS_TO_IMPROVE;
    int steps = bound == null ? stepsToFind : few ? stepsToImprove : 0;
    if (steps == 0 || request.needed() > BacktrackingVictimSearch.MAX_MEMBERS) {
      gaveUp |= bound == null;
      return plan;
    }
    BacktrackingVictimSearch search = new BacktrackingVictimSearch(context, domain, bound, steps);
    plan = cheaper(plan, search.plan());
    if (bound == null) {
      stepsToFind = search.stepsLeft();
      gaveUp |= stepsToFind == 0;
    } else {
      stepsToImprove = search.stepsLeft();
    }
    return plan;
  }

  private static @Nullable Plan cheaper(@Nullable Plan one, @Nullable Plan other) {
    return one == null || (other != null && other.cost().compareTo(one.cost()) < 0) ? other : one;
  }

  private Stream<Victim> victimsIn(CandidateDomain domain) {
    return Arrays.stream(domain.scope().slotsIn(ledger))
        .boxed()
        .flatMap(slot -> context.pool().on(slot).stream())
        .distinct();
  }

  /** Whether one victim could make room for several members. */
  private boolean mayShareVictims(CandidateDomain domain) {
    long cards =
        request.largestFirst().get(request.podSets().size() - 1).pod().requests().get(Resource.GPU);
    return cards == 0
        || victimsIn(domain)
            .anyMatch(victim -> victim.pods().size() > 1 || victim.pods().get(0).gpuCost() > cards);
  }

  private List<Ranked> byBound() {
    DomainSelector selector = new DomainSelector(context.cluster(), request);
    if (selector.isFixed()) {
      List<CandidateDomain> domains = selector.domains();
      return IntStream.range(0, domains.size())
          .filter(i -> domains.get(i).widest())
          .mapToObj(i -> new Ranked(domains.get(i), i, PreemptionCost.NOTHING))
          .toList();
    }
    NodeState[] cleared = new NodeState[ledger.slotCount()];
    Arrays.setAll(cleared, context.pool()::cleared);
    List<CandidateDomain> domains = selector.ranked(selector.capacities(cleared));
    Map<CellRequest, NodeBounds> bounds = new HashMap<>();
    List<Ranked> ranking = new ArrayList<>();
    for (CandidateDomain domain : domains) {
      ranking.add(
          new Ranked(
              domain,
              ranking.size(),
              domains.size() == 1
                  ? PreemptionCost.NOTHING
                  : bounds
                      .computeIfAbsent(
                          domain.cellRequest(), cells -> new NodeBounds(cells, cleared))
                      .of(domain)));
    }
    ranking.sort(Comparator.comparing(Ranked::bound, PreemptionCost::compareWork));
    return ranking;
  }

  /** For the largest pod set: what each node has room for, and what more room costs at least. */
  private final class NodeBounds {
    private final int members;
    private final int[] now;
    private final int[] more;
    private final @Nullable PreemptionCost[] costs;

    NodeBounds(CellRequest cells, NodeState[] cleared) {
      PodSet largest = request.largestFirst().get(0);
      NodeCapacity capacity = new NodeCapacity(context.cluster(), request, largest, cells);
      members = request.needed() - (request.members() - largest.size());
      now = new int[cleared.length];
      more = new int[cleared.length];
      costs = new PreemptionCost[cleared.length];
      for (int slot = 0; slot < cleared.length; slot++) {
        int most = capacity.copies(cleared[slot]);
        now[slot] = most == 0 ? 0 : capacity.copies(ledger.at(slot));
        more[slot] = most - now[slot];
        costs[slot] =
            more[slot] <= 0
                ? null
                : CostBounds.onNode(
                    ledger.at(slot), context.pool().on(slot), largest.pod(), request.needed());
      }
    }

    PreemptionCost of(CandidateDomain domain) {
      int lacking = members;
      int mostOnANode = 1;
      List<PreemptionCost> options = new ArrayList<>();
      for (int slot : domain.scope().slotsIn(ledger)) {
        lacking = Math.max(0, lacking - now[slot]);
        mostOnANode = Math.max(mostOnANode, more[slot]);
        PreemptionCost cost = costs[slot];
        if (cost != null) {
          options.add(cost);
        }
      }
      options.sort(PreemptionCost::compareWork);
      return options.stream()
          .limit(IntMath.divide(lacking, mostOnANode, RoundingMode.CEILING))
          .reduce(PreemptionCost.NOTHING, PreemptionCost::plus);
    }
  }
}
