package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.RankOrder;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Tries every set of a few victims, cheapest first. A set is a mask of positions in their list.
 * Where more room cannot hurt, a set that leaves too little rules out all its subsets untried.
 */
final class ExhaustiveVictimSearch {
  /** Most plans are found among the first sets, before ruling others out would pay. */
  private static final int FAILURES_BEFORE_PRUNING = 3;

  private final DispatcherState state;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final TrialPlacer placer;
  private final List<Victim> all;
  private final int everybody;
  private final List<Integer> tooSmall = new ArrayList<>();

  ExhaustiveVictimSearch(
      DispatcherState state, PlacementRequest request, TrialPlacer placer, List<Victim> all) {
    this.placer = placer;
    this.state = state;
    this.ledger = state.ledger();
    this.request = request;
    this.all = all;
    this.everybody = (1 << all.size()) - 1;
  }

  /** Returns the plan of the cheapest set that has one, or null. */
  @Nullable Plan cheapest(Function<List<Victim>, @Nullable Plan> attempt) {
    boolean monotone = !request.dependsOnNeighbours(state.cluster().engine());
    if (monotone && !fitsWithout(everybody)) {
      return null;
    }
    int failures = 0;
    for (PriorityQueue<Integer> sets = cheapestFirst(); !sets.isEmpty(); ) {
      int set = sets.remove();
      if (isRuledOut(set) || takesTwice(victimsOf(set))) {
        continue;
      }
      Plan plan = attempt.apply(victimsOf(set));
      if (plan != null) {
        return tightestOfEquals(plan, sets, attempt);
      }
      if (monotone && ++failures >= FAILURES_BEFORE_PRUNING) {
        ruleOutAround(set);
      }
    }
    return null;
  }

  /** The sets that cost as much but for their age follow in the queue. */
  private Plan tightestOfEquals(
      Plan first, PriorityQueue<Integer> sets, Function<List<Victim>, @Nullable Plan> attempt) {
    Plan best = first;
    while (request.needed() > 1 && !sets.isEmpty()) {
      List<Victim> victims = victimsOf(sets.remove());
      if (PreemptionCost.of(victims).compareSize(first.cost()) != 0) {
        break;
      }
      Plan other = takesTwice(victims) ? null : attempt.apply(victims);
      best = other != null && Arrays.compare(spreadOf(other), spreadOf(best)) < 0 ? other : best;
    }
    return best;
  }

  private int[] spreadOf(Plan plan) {
    return RankOrder.spread(state.cluster(), request, plan.placed());
  }

  private PriorityQueue<Integer> cheapestFirst() {
    PreemptionCost[] costs = new PreemptionCost[everybody + 1];
    costs[0] = PreemptionCost.NOTHING;
    PriorityQueue<Integer> sets =
        new PriorityQueue<>(
            Comparator.comparing((Integer set) -> costs[set]).thenComparingInt(set -> set));
    for (int set = 1; set <= everybody; set++) {
      costs[set] =
          costs[set & (set - 1)].plus(
              all.get(Integer.numberOfTrailingZeros(set)).costWithCompanions());
      sets.add(set);
    }
    return sets;
  }

  private List<Victim> victimsOf(int set) {
    List<Victim> victims = new ArrayList<>();
    for (int rest = set; rest != 0; rest &= rest - 1) {
      victims.add(all.get(Integer.numberOfTrailingZeros(rest)));
    }
    return victims;
  }

  private boolean isRuledOut(int set) {
    for (int larger : tooSmall) {
      if ((set & ~larger) == 0) {
        return true;
      }
    }
    return false;
  }

  /** If a set leaves too little room, widens it for as long as that stays so. */
  private void ruleOutAround(int set) {
    if (!fitsWithout(set)) {
      int widest = set;
      for (int i = 0; i < all.size(); i++) {
        int wider = widest | 1 << i;
        widest = wider == widest || wider == everybody || fitsWithout(wider) ? widest : wider;
      }
      tooSmall.add(widest);
    }
  }

  private static boolean takesTwice(List<Victim> set) {
    return set.stream()
        .filter(victim -> victim.kind() == Victim.Kind.GANG)
        .anyMatch(gang -> set.stream().filter(other -> other.job().equals(gang.job())).count() > 1);
  }

  /** Whether the request may fit with these gone, allowed or not. */
  private boolean fitsWithout(int set) {
    try (Transaction trial = ledger.begin()) {
      for (Victim victim : victimsOf(set)) {
        Evictor.simulate(victim, ledger);
        victim.companions().forEach(companion -> Evictor.simulate(companion, ledger));
      }
      // A search for devices that gave up is too slow to repeat with less room, for every set.
      boolean fits = placer.place() != null || (placer.gaveUp() && !request.claimsDevices());
      trial.rollback();
      return fits;
    }
  }
}
