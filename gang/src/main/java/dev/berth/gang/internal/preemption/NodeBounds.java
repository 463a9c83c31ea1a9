package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.Occupants;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * For one pod set and each node that is asked about, from sums of resources alone: at most how many
 * members fit now and with its victims gone, and at least what room for one more costs.
 */
final class NodeBounds {
  private static final int[] RESOURCES = {Occupants.GPU, Occupants.CPU, Occupants.MEMORY};

  /** Fewer nodes than this are quicker to price than to look up. */
  private static final int WORTH_AN_INDEX = 128;

  private static final class Bound {
    final int now;
    final int most;

    /** False if no victim there can make room. */
    final boolean promising;

    /** Worked out on demand. */
    @Nullable NodePrice price;

    Bound(long now, long most, boolean promising) {
      this.now = (int) now;
      this.most = (int) most;
      this.promising = promising;
    }
  }

  private static final Bound USELESS = new Bound(0, 0, false);

  private final DispatcherState state;
  private final Ledger ledger;
  private final VictimSource source;
  private final NodePrice.Calculator calculator;
  private final @Nullable NodeCostIndex index;
  private final long[] asked;
  private final int members;
  private final long[][] rows;
  private final @Nullable BitSet withVictims;
  private final BitSet slots;

  /** By block, and made on first use. */
  private final @Nullable Bound[] @Nullable [] known;

  /** Make it before any victim is taken or member placed. */
  NodeBounds(
      DispatcherState state,
      PlacementRequest request,
      PodSet podSet,
      VictimSource source,
      @Nullable NodeCostIndex index) {
    this.state = state;
    this.source = source;
    this.index = state.shortcuts().apply() ? index : null;
    calculator = new NodePrice.Calculator(source);
    Resources requests = podSet.pod().requests();
    asked =
        new long[] {
          requests.get(Resource.GPU), requests.get(Resource.CPU), requests.get(Resource.MEMORY)
        };
    members = podSet.size();
    ledger = state.ledger();
    rows = state.occupants().rows();
    known = new Bound[(rows.length >> Occupants.BLOCK_BITS) + 1][];
    withVictims = state.shortcuts().apply() ? source.nodes() : null;
    slots = (BitSet) state.cluster().allowedNodes(request, podSet).clone();
    if (withVictims != null && asked[Occupants.GPU] > 0) {
      BitSet withCards = (BitSet) withVictims.clone();
      withCards.or(ledger.columns().freeCards.with(0));
      slots.and(withCards);
    }
    // Cards that another tenant has bound never become this request's, whoever is taken there.
    if (request.job().guaranteed() && !podSet.pod().gpuClaims().isEmpty()) {
      String tenant = request.job().spec().tenant().orElseThrow();
      for (int slot = slots.nextSetBit(0); slot >= 0; slot = slots.nextSetBit(slot + 1)) {
        slots.set(slot, !state.cluster().cells().belongsToOthers(ledger.at(slot), tenant));
      }
    }
  }

  private Bound of(int slot) {
    if (!slots.get(slot)) {
      return USELESS;
    }
    @Nullable Bound[] block = known[slot >> Occupants.BLOCK_BITS];
    if (block == null) {
      block = new Bound[1 << Occupants.BLOCK_BITS];
      known[slot >> Occupants.BLOCK_BITS] = block;
    }
    Bound bound = block[slot & (block.length - 1)];
    if (bound == null) {
      bound = workOut(slot, rows[slot]);
      block[slot & (block.length - 1)] = bound;
    }
    return bound;
  }

  private Bound workOut(int slot, long[] row) {
    boolean anyVictim = calculator.read(slot, row);
    long now = members;
    long most = members;
    for (int resource : RESOURCES) {
      now = NodeFit.copies(row[resource], asked[resource], now);
      most = NodeFit.copies(calculator.freeWithoutVictims(row, resource), asked[resource], most);
    }
    return most == 0 ? USELESS : new Bound(now, most, anyVictim);
  }

  /** Frees the first resource that is short. Null for a node that is not promising. */
  private @Nullable NodePrice priceOf(int slot) {
    Bound bound = of(slot);
    if (bound.promising && bound.price == null) {
      long[] row = rows[slot];
      int resource =
          row[Occupants.GPU] < asked[Occupants.GPU]
              ? Occupants.GPU
              : row[Occupants.CPU] < asked[Occupants.CPU] ? Occupants.CPU : Occupants.MEMORY;
      calculator.read(slot, row);
      bound.price = calculator.price(slot, row, resource, asked[resource] - row[resource]);
    }
    return bound.price;
  }

  /** Includes the slots where a member may come to fit. Do not change it. */
  BitSet slots() {
    return slots;
  }

  /** Those of {@link #slots} that are in a scope, ascending. */
  int[] slotsIn(Scope scope) {
    if (scope.isAll()) {
      return slots.stream().toArray();
    }
    int[] all = scope.slotsIn(ledger);
    int[] found = new int[all.length];
    int count = 0;
    for (int slot : all) {
      if (slots.get(slot)) {
        found[count++] = slot;
      }
    }
    return Arrays.copyOf(found, count);
  }

  /** The nodes that may have a victim, whether or not the pod set could use them. */
  PrimitiveIterator.OfInt occupied() {
    return new PrimitiveIterator.OfInt() {
      private int next = nextOccupied(0);

      @Override
      public boolean hasNext() {
        return next >= 0;
      }

      @Override
      public int nextInt() {
        int slot = next;
        next = nextOccupied(slot + 1);
        return slot;
      }
    };
  }

  private int nextOccupied(int from) {
    for (int slot = from; slot < rows.length; slot++) {
      slot = withVictims == null ? slot : withVictims.nextSetBit(slot);
      if (slot < 0 || (slot < rows.length && calculator.read(slot, rows[slot]))) {
        return slot;
      }
    }
    return -1;
  }

  /** No victim anywhere has a lower rank. */
  long lowestRank() {
    long lowest = VictimSource.NEVER;
    for (int slot = nextOccupied(0); slot >= 0; slot = nextOccupied(slot + 1)) {
      for (int at = Occupants.HEADER; at < rows[slot].length; at += Occupants.WIDTH) {
        lowest = Math.min(lowest, source.leastRank(slot, rows[slot], at));
      }
    }
    return lowest;
  }

  /** Returns a node without all who may be victims. Ask before any is taken. */
  NodeState cleared(int slot) {
    NodeState node = ledger.at(slot);
    int at = Occupants.HEADER;
    for (Allocation pod : ledger.at(slot).allocations()) {
      if (Occupants.hasEntry(pod)) {
        node =
            source.leastRank(slot, rows[slot], at) == VictimSource.NEVER ? node : node.without(pod);
        at += Occupants.WIDTH;
      }
    }
    return node;
  }

  int fitNow(int slot) {
    return of(slot).now;
  }

  int fitAtMost(int slot) {
    return of(slot).most;
  }

  /** False if no victim there can make room. */
  boolean isPromising(int slot) {
    return of(slot).promising;
  }

  /**
   * Returns the promising nodes of a scope, each priced for one of so many members, the cheapest
   * first.
   */
  Iterator<NodePrice> cheapestFirst(Scope scope, int sharers) {
    long cards = asked[Occupants.GPU];
    VictimSource.Floor floor =
        index != null
                && scope.isAll()
                && members == 1
                && cards > 0
                && cards % Gpu.WHOLE == 0
                && (slots.cardinality() >= WORTH_AN_INDEX || state.shortcuts().areChecked())
            ? source.floor()
            : null;
    if (index != null && floor != null) {
      return index.cheapestFirst(rows, floor, cards, slots, this::priceOf);
    }
    List<NodePrice> prices = new ArrayList<>();
    for (int slot : slotsIn(scope)) {
      NodePrice price = priceOf(slot);
      int parts = Math.min(sharers, fitAtMost(slot));
      if (price != null) {
        prices.add(
            parts == 1
                ? price
                : new NodePrice(slot, price.rank(), price.work() / parts, price.youngest()));
      }
    }
    return Iterables.consumingIterable(new PriorityQueue<>(prices)).iterator();
  }
}
