package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What it costs to make room for one member on each node, worked out on what-if states. */
final class Prices {
  /** The cheapest victims that make room on a node. Its slot is -1 if none do. */
  record Option(int slot, List<Victim> victims, Cost cost) {}

  private static final Option NONE = new Option(-1, List.of(), Cost.NOTHING);

  /** Stands in for the nodes that can be of no use, so that later passes need not read them. */
  private static final NodeState USELESS =
      NodeState.empty(Node.builder("(useless)").ready(false).build());

  private final Workspace space;
  private final Ledger ledger;
  private final Ask ask;

  /** By slot: who may be taken there, and the node without them. */
  private final List<List<Victim>> takeable = new ArrayList<>();

  final NodeState[] cleared;

  /** The price of each slot before anything is taken, by claimant and group. */
  private final Map<List<Object>, @Nullable Option[]> prices = new HashMap<>();

  /** Whether {@link #options} gives lower bounds, so that only the promising nodes get priced. */
  final boolean bounded;

  Prices(Workspace space, Ask ask, Victims victims, boolean local) {
    bounded = local && ask.members == 1 && ask.within.isEmpty() && !ask.job.guaranteed();
    this.space = space;
    this.ledger = space.ledger;
    this.ask = ask;
    cleared = new NodeState[ledger.slotCount()];
    for (int slot = 0; slot < cleared.length; slot++) {
      NodeState node = ledger.at(slot);
      boolean useless = victims.isOutOfReach(node);
      takeable.add(useless ? List.of() : victims.on(node));
      cleared[slot] = useless || bounded ? USELESS : without(node, takeable.get(slot));
    }
  }

  /** Returns the nodes of a place on which room can be made. Ask before anything is taken. */
  List<Option> options(Ask.Group group, Where where) {
    @Nullable Option[] bySlot = prices.get(List.of(where.cellRequest(), ask.groups.indexOf(group)));
    List<Option> options = new ArrayList<>();
    if (bySlot == null) {
      bySlot = new Option[cleared.length];
      prices.put(List.of(where.cellRequest(), ask.groups.indexOf(group)), bySlot);
    }
    Capacity capacity = null;
    for (int slot : where.scope().slotsIn(ledger)) {
      if (bySlot[slot] == null) {
        capacity =
            capacity == null ? new Capacity(space, ask, group, where.cellRequest()) : capacity;
        bySlot[slot] =
            bounded
                ? lowerBound(slot, group.pod())
                : price(slot, takeable.get(slot), cleared[slot], capacity);
      }
      Option option = requireNonNull(bySlot[slot]);
      if (option.slot() >= 0) {
        options.add(option);
      }
    }
    return options;
  }

  /** No set of a node's victims that makes room for a pod costs less than this. */
  private Option lowerBound(int slot, Pod pod) {
    List<Victim> here = takeable.get(slot);
    if (here.isEmpty()) {
      return NONE;
    }
    long lacking = pod.requests().get(Resource.GPU) - ledger.at(slot).free(Resource.GPU);
    Cost mildest = here.get(0).cost();
    int broken = 1;
    long fewestCards = Long.MAX_VALUE;
    long mostCards = 1;
    long youngest = 0;
    for (Victim victim : here) {
      Cost cost = victim.cost();
      mildest = cost.compareGravity(mildest) < 0 ? cost : mildest;
      broken = Math.min(broken, cost.broken());
      fewestCards = Math.min(fewestCards, cost.cards());
      mostCards = Math.max(mostCards, cost.cards());
      youngest = Math.max(youngest, cost.youth());
      // A reservation frees cards that its cost does not count.
      lacking = victim.kind() == Victim.Kind.RESERVATION ? 0 : lacking;
    }
    int count = (int) Math.max(1, LongMath.divide(lacking, mostCards, RoundingMode.CEILING));
    return new Option(
        slot,
        List.of(),
        new Cost(
            mildest.tier(),
            mildest.level(),
            broken * count,
            Math.max(lacking, fewestCards),
            count,
            LongMath.saturatedMultiply(youngest, count)));
  }

  boolean someVictimIsLarger(Where where) {
    Ask.Group largest = ask.largestFirst().get(0);
    long cards = largest.pod().requests().get(Resource.GPU);
    return options(largest, where).stream()
        .flatMap(option -> takeable.get(option.slot()).stream())
        .anyMatch(victim -> victim.cost().cards() > cards || victim.cost().pods() > 1);
  }

  /** Whether any node has a victim that is less grave than a cost. */
  boolean anyLessGraveThan(Cost cost) {
    for (List<Victim> here : takeable) {
      for (Victim victim : here) {
        if (Victims.lazily(victim).cost().compareGravity(cost) < 0) {
          return true;
        }
      }
    }
    return false;
  }

  /** Prices a node as it is now, with these victims on it. */
  Option now(int slot, List<Victim> here, Capacity capacity) {
    return price(slot, here, without(ledger.at(slot), here), capacity);
  }

  private Option price(int slot, List<Victim> here, NodeState empty, Capacity capacity) {
    if (!capacity.fits(empty)) {
      return NONE;
    }
    NodeState node = ledger.at(slot);
    if (here.isEmpty() || capacity.fits(node)) {
      return new Option(slot, List.of(), Cost.NOTHING);
    }
    if (here.size() == 1 || needsEveryCard(empty, here, capacity)) {
      return new Option(slot, here, Cost.of(here));
    }
    // Sparing the largest first takes the fewest cards; the smallest first, the fewest gangs.
    // Among equals, those that are listed first are the first to go, so the last to be spared.
    List<Victim> order = new ArrayList<>(Lists.reverse(here));
    order.sort(Comparator.comparing(Victim::cost).reversed());
    Option fewCards = spare(slot, node, empty, order, capacity);
    if (fewCards.cost().broken() <= 1 || fewCards.victims().size() == here.size()) {
      return fewCards;
    }
    order.sort(
        Comparator.comparing(Victim::cost, Cost::compareGravity)
            .reversed()
            .thenComparing(Victim::cost));
    Option fewGangs = spare(slot, node, empty, order, capacity);
    return fewGangs.cost().compareTo(fewCards.cost()) < 0 ? fewGangs : fewCards;
  }

  /** Whether the member takes all the cleared node's cards, of which each victim holds some. */
  private boolean needsEveryCard(NodeState empty, List<Victim> here, Capacity capacity) {
    NodeState node = ledger.at(empty.slot());
    if (capacity.wholeCards() != Long.bitCount(empty.healthyGpuBits())
        || here.size() != node.allocationCount()) {
      return false;
    }
    return node.allocations().stream()
        .allMatch(allocation -> (allocation.gpus().bits() & empty.healthyGpuBits()) != 0);
  }

  private static Option spare(
      int slot, NodeState node, NodeState empty, List<Victim> order, Capacity capacity) {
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
    return new Option(slot, needed, Cost.of(needed));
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
            ? allocation.state() == Placement.State.RESERVED
            : Job.isLive(allocation.state()));
  }
}
