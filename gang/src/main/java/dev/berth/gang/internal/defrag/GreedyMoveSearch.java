package dev.berth.gang.internal.defrag;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.DomainSelector;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.NodeCapacity;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.topology.Domain;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Opens one node after another, the cheapest first, until a request fits. Each gang in the way goes
 * straight to free room.
 */
final class GreedyMoveSearch {
  private final DispatcherState state;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final GangPlacer placer;
  private final Movers movers;
  private final Effort effort;

  /** For each of the {@link #slots}, the gangs there that might go elsewhere. */
  private final NodeMovers[] inTheWay;

  private final BitSet slots = new BitSet();
  private @Nullable MovePlan best;

  GreedyMoveSearch(DispatcherState state, PlacementRequest request, Movers movers, Effort effort) {
    this.state = state;
    this.ledger = state.ledger();
    this.request = request;
    this.placer = state.placer(request);
    this.movers = movers;
    this.effort = effort;
    inTheWay = new NodeMovers[ledger.slotCount()];
  }

  /** Returns the cheapest plan of those that it finds in each domain, or null. */
  @Nullable MovePlan plan() {
    findNodes();
    for (CandidateDomain domain : slots.isEmpty() ? List.<CandidateDomain>of() : domains()) {
      if (domain.widest() && effort.allowsMore()) {
        MovePlan plan;
        try (Transaction trial = ledger.begin()) {
          plan = new InDomain(domain).plan();
          trial.rollback();
        }
        if (plan != null && plan.price().beats(best) && MoveSearch.holdsTogether(state, plan)) {
          best = plan;
        }
      }
    }
    return best;
  }

  private void findNodes() {
    BitSet allowed = new BitSet();
    long smallest = Long.MAX_VALUE;
    for (PodSet podSet : request.podSets()) {
      allowed.or(state.cluster().allowedNodes(request, podSet));
      smallest = Math.min(smallest, podSet.pod().requests().get(Resource.GPU));
    }
    effort.spend(allowed.cardinality() / 8);
    for (int slot = allowed.nextSetBit(0); slot >= 0; slot = allowed.nextSetBit(slot + 1)) {
      NodeMovers here = movers.at(ledger.at(slot));
      if (here.mostCards() >= smallest && !here.small(effort).isEmpty()) {
        inTheWay[slot] = here;
        slots.set(slot);
      }
    }
  }

  private List<CandidateDomain> domains() {
    DomainSelector selector = new DomainSelector(state.cluster(), request);
    if (selector.isFixed()) {
      return selector.domains();
    }
    effort.spend(slots.cardinality() / 8);
    return selector.ranked(
        selector.capacities(
            new NodeCapacity.Counter() {
              @Override
              public int copies(NodeCapacity capacity, int slot) {
                return capacity.copies(
                    slots.get(slot) ? inTheWay[slot].emptied(effort) : ledger.at(slot));
              }

              @Override
              public BitSet slots() {
                BitSet counted = (BitSet) slots.clone();
                request.podSets().stream()
                    .filter(podSet -> !podSet.fit().takesShare())
                    .forEach(podSet -> counted.or(state.cluster().allowedNodes(request, podSet)));
                movers.roomy().forEach(node -> counted.set(node.slot()));
                return counted;
              }
            }));
  }

  /** The search in one domain. Members are booked as they fit, so that no gang moves there. */
  private final class InDomain {
    private final CandidateDomain domain;
    private final MinMemberTracker progress = new MinMemberTracker(request);
    private final List<Allocation> placed = new ArrayList<>();
    private final List<MovePlan.Move> moves = new ArrayList<>();
    private final Set<Job> moved = new HashSet<>();
    private Price price = Price.NOTHING;

    InDomain(CandidateDomain domain) {
      this.domain = domain;
    }

    @Nullable MovePlan plan() {
      effort.spend(Effort.PLACEMENT);
      placed.addAll(placer.fill(domain, progress));
      for (PodSet podSet : request.placementOrder()) {
        if (progress.wants(podSet)) {
          openNodesFor(podSet);
        }
      }
      return progress.done() && placer.allowsIdleCardsOf(placed)
          ? new MovePlan(placed, moves)
          : null;
    }

    private void openNodesFor(PodSet podSet) {
      BitSet allowed = state.cluster().allowedNodes(request, podSet);
      Domain area = domain.area().domain();
      PriorityQueue<Opening> openings = new PriorityQueue<>(Opening.CHEAPEST_FIRST);
      (area.level().equals(Domain.CLUSTER)
              ? slots.stream()
              : area.nodes().stream().mapToInt(ledger::slotOf).filter(slots::get))
          .filter(allowed::get)
          .forEach(slot -> offer(slot, podSet, openings));
      effort.spend(1 + openings.size() / 8);
      while (progress.wants(podSet)
          && !openings.isEmpty()
          && price.plus(openings.element().price()).beats(best)
          && effort.allowsMore()) {
        Opening opening = openings.remove();
        List<Mover> set = opening.set();
        if (set != null
            && (Iterables.any(set, mover -> moved.contains(mover.job())) || open(set))) {
          effort.spend(1);
          offer(opening.slot(), podSet, openings);
        } else if (opening.advance(effort)) {
          openings.add(opening);
        }
      }
    }

    private void offer(int slot, PodSet podSet, PriorityQueue<Opening> openings) {
      Opening.of(ledger.at(slot), podSet, inTheWay[slot], moved, effort).ifPresent(openings::add);
    }

    /** Moves these gangs if they all find room, and a further member does. */
    private boolean open(List<Mover> set) {
      List<Allocation> stopped = Mover.podsOf(set);
      effort.spend((long) Effort.PLACEMENT * (1 + stopped.size()));
      if (!state.budgets().allow(stopped)) {
        return false;
      }
      int[] before = request.podSets().stream().mapToInt(progress::placed).toArray();
      try (Transaction attempt = ledger.begin()) {
        set.forEach(mover -> mover.lift(ledger));
        List<Allocation> members = placer.fill(domain, progress);
        List<MovePlan.Move> found = members.isEmpty() ? null : destinationsOf(set);
        if (found == null) {
          for (int i = 0; i < before.length; i++) {
            PodSet podSet = request.podSets().get(i);
            progress.add(podSet, before[i] - progress.placed(podSet));
          }
          return false;
        }
        state.budgets().spend(stopped);
        attempt.commit();
        placed.addAll(members);
        moves.addAll(found);
      }
      for (Mover mover : set) {
        moved.add(mover.job());
        price = price.plus(mover.price());
      }
      return true;
    }

    private @Nullable List<MovePlan.Move> destinationsOf(List<Mover> lifted) {
      List<MovePlan.Move> found = new ArrayList<>();
      for (Mover mover : lifted.stream().sorted(Mover.LARGEST_FIRST).toList()) {
        List<Allocation> to = state.placer(mover.request(ledger)).place();
        if (to == null) {
          return null;
        }
        found.add(new MovePlan.Move(mover, to));
      }
      return found;
    }
  }
}
