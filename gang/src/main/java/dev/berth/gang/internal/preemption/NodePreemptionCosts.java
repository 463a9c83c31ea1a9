package dev.berth.gang.internal.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.CandidateDomain;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.NodeCapacity;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What it costs to make room for one member on each node, worked out on what-if states. */
final class NodePreemptionCosts {

  private static final NodeCost NONE = new NodeCost(-1, List.of(), PreemptionCost.NOTHING);

  /** Stands in for the nodes that can be of no use, so that later passes need not read them. */
  private static final NodeState UNUSABLE =
      NodeState.empty(Node.builder("(useless)").ready(false).build());

  private final ClusterState cluster;
  private final Ledger ledger;
  private final PlacementRequest request;

  /** By slot: who may be taken there, and the node without them. */
  private final List<List<Victim>> victimsBySlot = new ArrayList<>();

  final NodeState[] cleared;

  /** The cost of each slot before anything is taken, by cell request and pod set. */
  private final Map<List<Object>, @Nullable NodeCost[]> costs = new HashMap<>();

  /** Whether {@link #options} gives lower bounds, so that only promising nodes are worked out. */
  final boolean bounded;

  NodePreemptionCosts(
      ClusterState cluster, PlacementRequest request, VictimCandidates victims, boolean local) {
    bounded =
        local
            && request.members() == 1
            && request.within().isEmpty()
            && !request.job().guaranteed();
    this.cluster = cluster;
    this.ledger = cluster.ledger();
    this.request = request;
    cleared = new NodeState[ledger.slotCount()];
    for (int slot = 0; slot < cleared.length; slot++) {
      NodeState node = ledger.at(slot);
      boolean unusable = victims.isOutOfReach(node);
      victimsBySlot.add(unusable ? List.of() : victims.on(node));
      cleared[slot] = unusable || bounded ? UNUSABLE : without(node, victimsBySlot.get(slot));
    }
  }

  /** Returns the nodes of a domain on which room can be made. Ask before anything is taken. */
  List<NodeCost> options(PodSet podSet, CandidateDomain candidate) {
    @Nullable NodeCost[] bySlot =
        costs.get(List.of(candidate.cellRequest(), request.podSets().indexOf(podSet)));
    List<NodeCost> options = new ArrayList<>();
    if (bySlot == null) {
      bySlot = new NodeCost[cleared.length];
      costs.put(List.of(candidate.cellRequest(), request.podSets().indexOf(podSet)), bySlot);
    }
    NodeCapacity capacity = null;
    for (int slot : candidate.scope().slotsIn(ledger)) {
      if (bySlot[slot] == null) {
        capacity =
            capacity == null
                ? new NodeCapacity(cluster, request, podSet, candidate.cellRequest())
                : capacity;
        bySlot[slot] =
            bounded
                ? lowerBound(slot, podSet.pod())
                : cost(slot, victimsBySlot.get(slot), cleared[slot], capacity);
      }
      NodeCost option = requireNonNull(bySlot[slot]);
      if (option.slot() >= 0) {
        options.add(option);
      }
    }
    return options;
  }

  /** No set of a node's victims that makes room for a pod costs less than this. */
  private NodeCost lowerBound(int slot, Pod pod) {
    List<Victim> here = victimsBySlot.get(slot);
    if (here.isEmpty()) {
      return NONE;
    }
    long lacking = pod.requests().get(Resource.GPU) - ledger.at(slot).free(Resource.GPU);
    PreemptionCost lowest = here.get(0).cost();
    int gangs = 1;
    long fewestCards = Long.MAX_VALUE;
    long mostCards = 1;
    long youngest = 0;
    for (Victim victim : here) {
      PreemptionCost cost = victim.cost();
      lowest = cost.compareTier(lowest) < 0 ? cost : lowest;
      gangs = Math.min(gangs, cost.gangs());
      fewestCards = Math.min(fewestCards, cost.cards());
      mostCards = Math.max(mostCards, cost.cards());
      youngest = Math.max(youngest, cost.sequenceSum());
      // A reservation frees cards that its cost does not count.
      lacking = victim.kind() == Victim.Kind.RESERVATION ? 0 : lacking;
    }
    int count = (int) Math.max(1, LongMath.divide(lacking, mostCards, RoundingMode.CEILING));
    return new NodeCost(
        slot,
        List.of(),
        new PreemptionCost(
            lowest.tier(),
            lowest.level(),
            gangs * count,
            Math.max(lacking, fewestCards),
            count,
            LongMath.saturatedMultiply(youngest, count)));
  }

  boolean someVictimIsLarger(CandidateDomain candidate) {
    PodSet largest = request.largestFirst().get(0);
    long cards = largest.pod().requests().get(Resource.GPU);
    return options(largest, candidate).stream()
        .flatMap(option -> victimsBySlot.get(option.slot()).stream())
        .anyMatch(victim -> victim.cost().cards() > cards || victim.cost().pods() > 1);
  }

  /** Whether any node has a victim that is in a lower tier than a cost. */
  boolean anyInLowerTierThan(PreemptionCost cost) {
    for (List<Victim> here : victimsBySlot) {
      for (Victim victim : here) {
        if (victim.asDemotion().cost().compareTier(cost) < 0) {
          return true;
        }
      }
    }
    return false;
  }

  /** Returns the cost of a node as it is now, with these victims on it. */
  NodeCost now(int slot, List<Victim> here, NodeCapacity capacity) {
    return cost(slot, here, without(ledger.at(slot), here), capacity);
  }

  private NodeCost cost(int slot, List<Victim> here, NodeState empty, NodeCapacity capacity) {
    if (!capacity.fits(empty)) {
      return NONE;
    }
    NodeState node = ledger.at(slot);
    if (here.isEmpty() || capacity.fits(node)) {
      return new NodeCost(slot, List.of(), PreemptionCost.NOTHING);
    }
    if (here.size() == 1 || needsEveryCard(empty, here, capacity)) {
      return new NodeCost(slot, here, PreemptionCost.of(here));
    }
    // Sparing the largest first takes the fewest cards; the smallest first, the fewest gangs.
    // Among equals, those that are listed first are the first to go, so the last to be spared.
    List<Victim> order = new ArrayList<>(Lists.reverse(here));
    order.sort(Comparator.comparing(Victim::cost).reversed());
    NodeCost fewCards = spare(slot, node, empty, order, capacity);
    if (fewCards.cost().gangs() <= 1 || fewCards.victims().size() == here.size()) {
      return fewCards;
    }
    order.sort(
        Comparator.comparing(Victim::cost, PreemptionCost::compareTier)
            .reversed()
            .thenComparing(Victim::cost));
    NodeCost fewGangs = spare(slot, node, empty, order, capacity);
    return fewGangs.cost().compareTo(fewCards.cost()) < 0 ? fewGangs : fewCards;
  }

  /** Whether the member takes all the cleared node's cards, of which each victim holds some. */
  private boolean needsEveryCard(NodeState empty, List<Victim> here, NodeCapacity capacity) {
    NodeState node = ledger.at(empty.slot());
    if (capacity.wholeCards() != Long.bitCount(empty.healthyGpuBits())
        || here.size() != node.allocationCount()) {
      return false;
    }
    return node.allocations().stream()
        .allMatch(allocation -> (allocation.gpus().bits() & empty.healthyGpuBits()) != 0);
  }

  private static NodeCost spare(
      int slot, NodeState node, NodeState empty, List<Victim> order, NodeCapacity capacity) {
    NodeState state = empty;
    List<Victim> needed = new ArrayList<>();
    for (Victim victim : order) {
      NodeState with = state;
      for (int i = 0; i < node.allocationCount(); i++) {
        Allocation allocation = node.allocation(i);
        with =
            covers(victim, allocation) && victim.equals(narrowest(order, allocation))
                ? with.with(allocation)
                : with;
      }
      if (capacity.fits(with)) {
        state = with;
      } else {
        needed.add(victim);
      }
    }
    return new NodeCost(slot, needed, PreemptionCost.of(needed));
  }

  /** An extra is its own victim although its gang covers it too. */
  private static @Nullable Victim narrowest(List<Victim> here, Allocation allocation) {
    Victim found = null;
    for (Victim victim : here) {
      found =
          covers(victim, allocation) && (found == null || victim.pod() != null) ? victim : found;
    }
    return found;
  }

  private static NodeState without(NodeState node, List<Victim> here) {
    return here.isEmpty() ? node : node.keeping(allocation -> narrowest(here, allocation) == null);
  }

  private static boolean covers(Victim victim, Allocation allocation) {
    if (victim.pod() != null) {
      return victim.pod().name().equals(allocation.name());
    }
    return victim.job().equals(allocation.owner())
        && (victim.kind() == Victim.Kind.RESERVATION
            ? allocation.isReserved()
            : allocation.isLive());
  }
}
