package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/*
 * Finds victims in one pool, and a placement with them gone.
 *
 * With few victims it tries every set of them, cheapest first, which is exact. With more it makes
 * room node by node. That cannot see room which a victim frees elsewhere (a tenant's quota, a rule
 * between pods), so where those matter it also takes the cheapest victims in doubling numbers until
 * the gang fits. Either way it then spares every victim that it can.
 */
final class VictimSearch {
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

  private final SearchContext context;
  private final PlacementRequest request;
  private final TrialPlacer placer;
  private boolean gaveUp;
  private boolean lacksRoom;
  private boolean metALimit;

  VictimSearch(SearchContext context) {
    this.context = context;
    this.request = context.request();
    placer = new TrialPlacer(context.state(), request);
  }

  @Nullable Plan plan() {
    Plan plan = cheapest();
    return plan == null ? null : withoutDistantVictims(plan);
  }

  /**
   * A victim on another node may have done no more than steer the placement away from its own.
   * Sparing it is then judged on the same cards, since a new search would go back there.
   */
  private Plan withoutDistantVictims(Plan plan) {
    if (plan.victims().size() < 2) {
      return plan;
    }
    Set<String> nodes = plan.placed().stream().map(Allocation::node).collect(Collectors.toSet());
    if (Iterables.all(
        plan.victims(),
        victim -> Iterables.any(victim.pods(), pod -> nodes.contains(pod.node())))) {
      return plan;
    }
    try (Transaction trial = context.ledger().begin()) {
      PreemptionScenario scenario = new PreemptionScenario(context);
      Plan smaller = null;
      if (scenario.take(plan.victims()) && context.state().cluster().rebook(plan.placed())) {
        scenario.reprieve(plan.placed());
        int left = scenario.chosen().size();
        smaller = left > 0 && left < plan.victims().size() ? scenario.plan(plan.placed()) : null;
      }
      trial.rollback();
      return smaller == null ? plan : smaller;
    }
  }

  private @Nullable Plan cheapest() {
    List<Victim> few = context.pool().atMost(MAX_EXHAUSTIVE, context.bounds().get(0).occupied());
    if (few != null) {
      return few.isEmpty()
          ? null
          : new ExhaustiveVictimSearch(context.state(), request, placer, few)
              .cheapest(set -> attempt(set, false));
    }
    if (request.job().isExclusive()) {
      Plan plan = new ExclusiveVictimSearch(context, victims -> attempt(victims, true)).plan();
      return plan == null || !context.pool().source().isWorthImproving()
          ? plan
          : withoutSpareVictims(plan);
    }
    if (request.isLaidOut()) {
      // Room that is made node by node would not keep segments together.
      Plan plan = byDoubling(context.pool().all());
      gaveUp = plan == null && context.pool().all().size() > MAX_DOUBLING_CANDIDATES;
      return plan == null ? null : withLowerRanks(demotingInstead(withoutSpareVictims(plan)));
    }
    DomainVictimSearch byNodes = new DomainVictimSearch(context);
    Plan best = byNodes.plan();
    best = best == null && byNodes.mayHaveMissed() ? byDoubling(context.pool().all()) : best;
    best =
        context.cluster().exclusive().anyClaimed() && !byNodes.lacksRoom()
            ? Plan.cheaper(best, inClaimedDomains())
            : best;
    gaveUp = best == null && byNodes.gaveUp();
    lacksRoom = byNodes.lacksRoom();
    metALimit = byNodes.metALimit();
    if (best == null) {
      return null;
    }
    if (context.roomDecides()) {
      return request.needed() == 1 || !context.pool().source().isWorthImproving()
          ? best
          : withoutSpareVictims(best);
    }
    return withLowerRanks(demotingInstead(withoutSpareVictims(best)));
  }

  /** An exclusive gang also keeps nodes that it is not on, which a search by nodes cannot see. */
  private @Nullable Plan inClaimedDomains() {
    return byDoubling(context.pool().ofJobs(Job::isExclusive));
  }

  /** After a {@link #plan} that failed: whether one may exist. */
  boolean gaveUp() {
    return gaveUp || placer.isSpent();
  }

  /**
   * After a {@link #plan} that failed: whether the nodes would be too few even without any victim.
   */
  boolean lacksRoom() {
    return lacksRoom;
  }

  /** After {@link #plan}: whether the cheapest room was beyond a maximum or guarantee. */
  boolean metALimit() {
    return metALimit;
  }

  private Plan demotingInstead(Plan plan) {
    List<Victim> cheaper = plan.victims().stream().map(Victim::asDemotion).toList();
    Plan other = cheaper.equals(plan.victims()) ? null : attempt(cheaper, false);
    return other == null ? plan : other;
  }

  /** Looks for plans whose victims all rank lower than those of the best so far. */
  private Plan withLowerRanks(Plan first) {
    Plan best = first;
    long lowestRank = context.bounds().get(0).lowestRank();
    for (int round = 0; round < MAX_REFINEMENTS && lowestRank < best.cost().rank(); round++) {
      long rank = best.cost().rank();
      List<Victim> lesser =
          context.pool().all().stream()
              .filter(victim -> victim.costWithCompanions().rank() < rank)
              .limit(MAX_REFINEMENT_CANDIDATES + 1)
              .toList();
      Plan other = lesser.size() > MAX_REFINEMENT_CANDIDATES ? null : byDoubling(lesser);
      if (other == null) {
        break;
      }
      best = withoutSpareVictims(other);
    }
    return best;
  }

  private @Nullable Plan byDoubling(List<Victim> victims) {
    List<Victim> sorted = new ArrayList<>();
    int tierStart = 0;
    for (Victim victim : victims.stream().sorted(Comparator.comparing(Victim::cost)).toList()) {
      tierStart =
          sorted.isEmpty() || victim.cost().isInTierOf(sorted.get(tierStart).cost())
              ? tierStart
              : sorted.size();
      if (sorted.size() - tierStart < MAX_DOUBLING_CANDIDATES) {
        sorted.add(victim);
      }
    }
    for (int count = 0; count < sorted.size(); ) {
      count = nextCount(sorted, count);
      Plan plan = attempt(sorted.subList(0, count), true);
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
    while (next < limit && sorted.get(next).cost().isInTierOf(sorted.get(count).cost())) {
      next++;
    }
    return next;
  }

  Plan withoutSpareVictims(Plan first) {
    Plan plan = first;
    if ((long) plan.victims().size() * request.needed() <= MAX_REPRIEVE_SEARCHES) {
      for (Victim victim :
          plan.victims().stream().sorted(Comparator.comparing(Victim::cost).reversed()).toList()) {
        List<Victim> others = new ArrayList<>(plan.victims());
        Plan smaller = others.remove(victim) && !others.isEmpty() ? attempt(others, false) : null;
        plan = smaller == null ? plan : smaller;
      }
    }
    // Own work that went only to keep within the guarantee can stay once less is reclaimed.
    return reclaimed(plan) < reclaimed(first) ? withoutSpareVictims(plan) : plan;
  }

  private static long reclaimed(Plan plan) {
    return plan.victims().stream().filter(Victim::isReclaimed).count();
  }

  /**
   * With {@code bestEffort}, takes those that it may and then spares what it can; otherwise takes
   * exactly these.
   */
  @Nullable Plan attempt(Collection<Victim> chosen, boolean bestEffort) {
    try (Transaction transaction = context.ledger().begin()) {
      PreemptionScenario scenario = new PreemptionScenario(context);
      if (!scenario.take(chosen)) {
        if (!bestEffort) {
          return null;
        }
        chosen.forEach(victim -> scenario.take(List.of(victim)));
      }
      List<Allocation> placed = placer.place();
      if (placed != null && bestEffort) {
        scenario.reprieve(placed);
      }
      Plan plan = placed == null ? null : scenario.plan(placed);
      transaction.rollback();
      return plan;
    }
  }
}
