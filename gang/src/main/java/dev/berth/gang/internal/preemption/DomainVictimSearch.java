package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.NodeCapacity;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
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
  private static final int FEW_STEPS_TO_FIND = 1_000;

  /**
   * The bounds do not see what a limit costs, and that is much the same in every domain. So many
   * victims are tried for one.
   */
  private static final int MAX_VICTIMS_FOR_LIMITS = 512;

  private record Ranked(CandidateDomain domain, int position, PreemptionCost bound) {}

  private record WithoutVictims(SearchContext context) implements NodeCapacity.Counter {
    @Override
    public int copies(NodeCapacity capacity, int slot) {
      NodeBounds bounds = context.boundsOf(capacity.podSet());
      int most = bounds.fitAtMost(slot);
      // Only the nodes' real states tell which cells a member could have.
      return most > 0 && context.cluster().hasCells()
          ? capacity.copies(bounds.cleared(slot))
          : most;
    }

    @Override
    public BitSet slots() {
      BitSet any = new BitSet();
      context.bounds().forEach(bounds -> any.or(bounds.slots()));
      return any;
    }
  }

  private final SearchContext context;
  private final Ledger ledger;
  private final PlacementRequest request;
  private int stepsToImprove = STEPS_TO_IMPROVE;
  private int stepsToFind;
  private int victimsForLimits = MAX_VICTIMS_FOR_LIMITS;
  private boolean anyDomain;
  private boolean metALimit;
  private boolean gaveUp;

  DomainVictimSearch(SearchContext context) {
    this.context = context;
    this.ledger = context.ledger();
    this.request = context.request();
    // With card models, a search that is steered by their quotas does better than more steps.
    stepsToFind =
        context.pool().source().isWorthImproving() && !request.job().chargesModels()
            ? STEPS_TO_FIND
            : FEW_STEPS_TO_FIND;
  }

  @Nullable Plan plan() {
    Plan best = null;
    PreemptionCost bestCost = null;
    int bestPosition = 0;
    for (Ranked ranked : byBound()) {
      int promise = bestCost == null ? -1 : ranked.bound().compareWork(bestCost);
      if (promise > 0 || victimsForLimits <= 0) {
        gaveUp |= best == null;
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
        || (anyDomain
            && !(metALimit && request.job().chargesModels() && context.roomDecides())
            && ((gaveUp && context.pool().source().isWorthImproving())
                || !context.roomDecides()
                || request.podSets().size() > 1));
  }

  /**
   * After a {@link #plan} that failed: whether no domain would have room even without any victim in
   * it.
   */
  boolean lacksRoom() {
    return !anyDomain
        && !request.job().guaranteed()
        && request.job().live() == 0
        && !context.cluster().hasCells();
  }

  boolean metALimit() {
    return metALimit;
  }

  boolean gaveUp() {
    return gaveUp;
  }

  private @Nullable Plan planIn(CandidateDomain domain, @Nullable PreemptionCost toBeat) {
    anyDomain = true;
    GreedyVictimSearch greedy = new GreedyVictimSearch(context, domain, false);
    Plan plan = greedy.plan(toBeat);
    metALimit |= greedy.metALimit();
    victimsForLimits -= greedy.metALimit() ? greedy.victimsTried() : 0;
    if (request.needed() == 1 && request.podSets().size() == 1 && !greedy.metALimit()) {
      return plan;
    }
    if (request.needed() > 1
        && (plan == null || plan.victims().size() > 1)
        && mayShareVictims(domain)) {
      plan = Plan.cheaper(plan, new GreedyVictimSearch(context, domain, true).plan(toBeat));
    }
    PreemptionCost bound =
        plan == null || (toBeat != null && toBeat.compareTo(plan.cost()) < 0)
            ? toBeat
            : plan.cost();
    boolean few =
        bound != null
            && stepsToImprove > 0
            && context.pool().source().isWorthImproving()
            && context.pool().atMost(MAX_VICTIMS_TO_IMPROVE, usableIn(domain).iterator()) != null;
    int steps = bound == null ? stepsToFind : few ? stepsToImprove : 0;
    if (steps == 0 || request.needed() > BacktrackingVictimSearch.MAX_MEMBERS) {
      gaveUp |= bound == null;
      return plan;
    }
    BacktrackingVictimSearch search = new BacktrackingVictimSearch(context, domain, bound, steps);
    plan = Plan.cheaper(plan, search.plan());
    if (bound == null) {
      stepsToFind = search.stepsLeft();
      gaveUp |= stepsToFind == 0;
    } else {
      stepsToImprove = search.stepsLeft();
    }
    return plan;
  }

  private IntStream usableIn(CandidateDomain domain) {
    return Arrays.stream(
            context.bounds().size() == 1
                ? context.bounds().get(0).slotsIn(domain.scope())
                : domain.scope().slotsIn(ledger))
        .filter(slot -> Iterables.any(context.bounds(), bounds -> bounds.isPromising(slot)));
  }

  /** Whether one victim could make room for several members. */
  private boolean mayShareVictims(CandidateDomain domain) {
    NodeBounds bounds = context.bounds().get(0);
    return request.podSets().size() > 1
        || usableIn(domain)
            .anyMatch(
                slot ->
                    bounds.fitAtMost(slot) > 1
                        || Iterables.any(
                            ledger.at(slot).allocations(), pod -> Job.owning(pod).live() > 1));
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
    List<CandidateDomain> domains =
        selector.ranked(selector.capacities(new WithoutVictims(context)));
    List<Ranked> ranking = new ArrayList<>();
    for (CandidateDomain domain : domains) {
      ranking.add(
          new Ranked(
              domain,
              ranking.size(),
              domains.size() == 1 ? PreemptionCost.NOTHING : boundOf(domain)));
    }
    ranking.sort(Comparator.comparing(Ranked::bound, PreemptionCost::compareWork));
    return ranking;
  }

  /**
   * The largest pod set needs victims on some number of nodes, which cost at least the cheapest so
   * many.
   */
  private PreemptionCost boundOf(CandidateDomain domain) {
    PodSet largest = request.largestFirst().get(0);
    NodeBounds bounds = context.boundsOf(largest);
    int[] slots = bounds.slotsIn(domain.scope());
    int lacking = request.needed() - (request.members() - largest.size());
    int mostOnANode = 1;
    for (int slot : slots) {
      lacking = Math.max(0, lacking - bounds.fitNow(slot));
      mostOnANode = Math.max(mostOnANode, bounds.fitAtMost(slot) - bounds.fitNow(slot));
    }
    PreemptionCost sum = PreemptionCost.NOTHING;
    for (Iterator<NodePrice> cheapest = bounds.cheapestFirst(domain.scope(), 1);
        lacking > 0 && cheapest.hasNext(); ) {
      NodePrice price = cheapest.next();
      int slot = price.slot();
      if (bounds.fitAtMost(slot) > bounds.fitNow(slot)) {
        sum = sum.plus(price.cost());
        lacking -= mostOnANode;
      }
    }
    return sum;
  }
}
