package dev.berth.gang.internal.defrag;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Slots;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.RoomCount;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Places several gangs on free room at once. Each goes where the scores say, and to other nodes
 * only if that leaves no room for those after it.
 */
final class Repacker {
  private final DispatcherState state;
  private final Ledger ledger;
  private final List<PlacementRequest> requests;
  private final Effort effort;
  private final List<List<Allocation>> placed = new ArrayList<>();

  private Repacker(DispatcherState state, List<PlacementRequest> requests, Effort effort) {
    this.state = state;
    this.ledger = state.ledger();
    this.requests = requests;
    this.effort = effort;
  }

  /** Returns room for a request and these gangs, with all else left where it is, or null. */
  static @Nullable MovePlan plan(
      DispatcherState state, PlacementRequest request, List<Mover> set, Effort effort) {
    List<Mover> movers = set.stream().sorted(Mover.LARGEST_FIRST).toList();
    try (Transaction trial = state.ledger().begin()) {
      List<PlacementRequest> requests = new ArrayList<>(List.of(request));
      movers.forEach(mover -> mover.lift(state.ledger()));
      movers.forEach(mover -> requests.add(mover.request(state.ledger())));
      Repacker repacker = new Repacker(state, requests, effort);
      boolean fits = repacker.placeRest();
      trial.rollback();
      if (!fits) {
        return null;
      }
      List<MovePlan.Move> moves = new ArrayList<>();
      movers.forEach(
          mover -> moves.add(new MovePlan.Move(mover, repacker.placed.get(moves.size() + 1))));
      return new MovePlan(repacker.placed.get(0), moves);
    }
  }

  private boolean placeRest() {
    if (placed.size() == requests.size()) {
      return true;
    }
    // A gang that has no room left gets none from the choices before its turn.
    effort.spend(requests.size() - placed.size());
    if (!Iterables.all(
        requests.subList(placed.size(), requests.size()),
        later -> RoomCount.now(state.cluster(), later).mayFit())) {
      return false;
    }
    PlacementRequest request = requests.get(placed.size());
    GangPlacer placer = state.placer(request);
    effort.spend((long) Effort.PLACEMENT * request.needed());
    try (Transaction trial = ledger.begin()) {
      List<Allocation> best = placer.place();
      effort.spend((long) Effort.PLACEMENT * placer.stepsSpent() / 4);
      boolean fits = best != null && placeRestAfter(best);
      trial.rollback();
      if (best == null || fits) {
        return fits;
      }
    }
    for (CandidateDomain domain : new DomainSelector(state.cluster(), request).domains()) {
      if (domain.widest()
          && new Choices(placer, domain).tryFrom(/* podSetIndex= */ 0, /* firstSlot= */ 0)) {
        return true;
      }
    }
    return false;
  }

  private boolean placeRestAfter(List<Allocation> room) {
    placed.add(room);
    if (placeRest()) {
      return true;
    }
    placed.remove(placed.size() - 1);
    return false;
  }

  /** Every choice of nodes for one gang in one domain. Like members take theirs in slot order. */
  private final class Choices {
    private final GangPlacer placer;
    private final CandidateDomain domain;
    private final MinMemberTracker progress;
    private final List<Allocation> booked = new ArrayList<>();

    Choices(GangPlacer placer, CandidateDomain domain) {
      this.placer = placer;
      this.domain = domain;
      progress = new MinMemberTracker(placer.request());
    }

    boolean tryFrom(int podSetIndex, int firstSlot) {
      List<PodSet> podSets = placer.request().placementOrder();
      if (progress.done() || podSetIndex == podSets.size()) {
        return progress.done()
            && placer.allowsIdleCardsOf(booked)
            && placeRestAfter(List.copyOf(booked));
      }
      PodSet podSet = podSets.get(podSetIndex);
      BitSet allowed = state.cluster().allowedNodes(placer.request(), podSet);
      BitSet roomy = podSet.fit().candidates(ledger.columns());
      for (int slot = Slots.next(allowed, roomy, firstSlot);
          slot >= 0 && progress.wants(podSet) && effort.allowsMore();
          slot = Slots.next(allowed, roomy, slot + 1)) {
        effort.spend(1);
        if (podSet.fit().hasRoom(ledger.at(slot)) && tryOn(podSetIndex, podSet, slot)) {
          return true;
        }
      }
      boolean mayLeaveOut = placer.request().needed() < placer.request().members();
      return (mayLeaveOut || !progress.wants(podSet)) && tryFrom(podSetIndex + 1, 0);
    }

    private boolean tryOn(int podSetIndex, PodSet podSet, int slot) {
      effort.spend(Effort.PLACEMENT);
      Scope node = domain.among(Set.of(ledger.at(slot).name())).scope();
      try (Transaction trial = ledger.begin()) {
        Allocation member = placer.book(podSet, progress.next(podSet), node, domain.cellRequest());
        if (member == null) {
          return false;
        }
        booked.add(member);
        progress.add(podSet, 1);
        boolean fits = tryFrom(podSetIndex, slot);
        progress.add(podSet, -1);
        booked.remove(booked.size() - 1);
        trial.rollback();
        return fits;
      }
    }
  }
}
