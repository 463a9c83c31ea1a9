package dev.berth.gang.internal.defrag;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tries every set of a few gangs, the cheapest first. So it also finds exchanges, and gangs that
 * make way for others that move.
 */
record ExhaustiveMoveSearch(
    DispatcherState state, PlacementRequest request, Movers movers, Effort effort) {
  private static final int MAX_GANGS = 32;

  /** Returns a cheaper plan than one that is known, or else that one. */
  @Nullable MovePlan improve(@Nullable MovePlan known) {
    List<Mover> few = shortlist(known);
    RoughPacking packing = new RoughPacking(state.ledger(), movers.roomy(), request);
    if (few.isEmpty() || (known == null && !(packing.mayFit(few, effort) && fitsWithout(few)))) {
      return known;
    }
    Subsets sets = new Subsets(few);
    while (sets.hasNext() && sets.nextPrice().beats(known) && effort.allowsMore()) {
      List<Mover> set = sets.next();
      if (packing.mayFit(set, effort) && state.budgets().allow(Mover.podsOf(set))) {
        MovePlan plan = Repacker.plan(state, request, set, effort);
        if (plan != null && MoveSearch.holdsTogether(state, plan)) {
          return plan;
        }
      }
    }
    return known;
  }

  /** The gangs of the known plan, and then those nearest to free cards. */
  private List<Mover> shortlist(@Nullable MovePlan known) {
    Set<Mover> few = new LinkedHashSet<>(known == null ? List.of() : known.movers());
    Ledger ledger = state.ledger();
    Iterator<NodeState> nodes =
        Stream.concat(
                movers.roomy().stream(),
                IntStream.range(0, ledger.slotCount()).mapToObj(ledger::at))
            .iterator();
    for (int read = 0; nodes.hasNext() && few.size() <= MAX_GANGS; read++) {
      effort.spend(read % 8 == 0 ? 1 : 0);
      for (Mover mover : movers.on(nodes.next(), pod -> true)) {
        if (mover.price().beats(known)) {
          few.add(mover);
        }
      }
    }
    if (few.size() > MAX_GANGS) {
      effort.noteCutShort();
    }
    return few.stream().limit(MAX_GANGS).sorted(Mover.CHEAPEST_FIRST).toList();
  }

  /** False if the request would not fit even with all these gangs gone. */
  private boolean fitsWithout(List<Mover> gangs) {
    if (request.dependsOnNeighbours(state.cluster().engine())) {
      return true;
    }
    effort.spend((long) Effort.PLACEMENT * gangs.size());
    try (Transaction trial = state.ledger().begin()) {
      gangs.forEach(mover -> mover.lift(state.ledger()));
      boolean fits = state.placer(request).fits();
      trial.rollback();
      return fits;
    }
  }
}
