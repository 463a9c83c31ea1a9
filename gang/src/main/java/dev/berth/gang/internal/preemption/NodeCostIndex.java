package dev.berth.gang.internal.preemption;

import com.google.common.collect.AbstractIterator;
import dev.berth.gang.internal.state.Occupants;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * For each block of slots and number of cards, the least that freeing so many on one node costs
 * anybody. A search opens the blocks cheapest first, and so prices few nodes.
 */
public final class NodeCostIndex {
  private static final int BLOCK = 1 << Occupants.BLOCK_BITS;

  private record Key(Object kind, long cards) {}

  /**
   * One block.
   *
   * @param least null if no node of it can free the cards
   * @param unpriced the nodes that have the cards free, and may lack something else
   */
  private record Block(@Nullable NodePrice least, long unpriced, long version, long time) {}

  private final Occupants occupants;
  private final Map<Key, Block[]> blocks = new HashMap<>();

  public NodeCostIndex(Occupants occupants) {
    this.occupants = occupants;
  }

  /**
   * Returns the nodes in the order of their prices, none of which is below the floor.
   *
   * @param priceOf gives null for a node that is of no use
   */
  Iterator<NodePrice> cheapestFirst(
      long[][] rows,
      VictimSource.Floor floor,
      long cards,
      BitSet slots,
      IntFunction<@Nullable NodePrice> priceOf) {
    return new Search(rows, floor, cards, slots, priceOf);
  }

  private final class Search extends AbstractIterator<NodePrice> {
    private final long[][] rows;
    private final VictimSource.Floor floor;
    private final long cards;
    private final IntFunction<@Nullable NodePrice> priceOf;
    private final NodePrice.Calculator calculator;
    private final Block[] known;

    /** By block, the slots that have yet to be priced. */
    private final long[] unopened;

    private final PriorityQueue<NodePrice> nodes = new PriorityQueue<>();
    private final PriorityQueue<NodePrice> closed;

    Search(
        long[][] rows,
        VictimSource.Floor floor,
        long cards,
        BitSet slots,
        IntFunction<@Nullable NodePrice> priceOf) {
      this.rows = rows;
      this.floor = floor;
      this.cards = cards;
      this.priceOf = priceOf;
      calculator = new NodePrice.Calculator(floor.costs());
      int count = (rows.length + BLOCK - 1) / BLOCK;
      known =
          blocks.compute(
              new Key(floor.kind(), cards),
              (key, old) -> old != null && old.length == count ? old : new Block[count]);
      unopened = slots.toLongArray();
      long[] exceptions = Arrays.copyOf(floor.exceptions().toLongArray(), unopened.length);
      List<NodePrice> least = new ArrayList<>(unopened.length);
      for (int i = 0; i < unopened.length; i++) {
        if (unopened[i] != 0) {
          Block block = known[i];
          block =
              block == null
                      || block.version() != occupants.versionOf(i)
                      || block.time() > floor.time()
                  ? summarize(i)
                  : block;
          open(i, block.unpriced() | exceptions[i]);
          addTo(least, block);
        }
      }
      closed = new PriorityQueue<>(least);
    }

    private void addTo(Collection<NodePrice> prices, Block block) {
      NodePrice least = block.least();
      if (least != null) {
        prices.add(
            floor.rankOffset() == 0 || least.rank() == 0
                ? least
                : new NodePrice(
                    least.slot(),
                    least.rank() + floor.rankOffset(),
                    least.work(),
                    least.youngest()));
      }
    }

    private Block summarize(int index) {
      NodePrice least = null;
      long unpriced = 0;
      for (int slot = index * BLOCK; slot < Math.min(rows.length, (index + 1) * BLOCK); slot++) {
        long[] row = rows[slot];
        if (row[Occupants.GPU] >= cards) {
          unpriced |= 1L << slot;
        } else if (calculator.read(slot, row)
            && calculator.freeWithoutVictims(row, Occupants.GPU) >= cards) {
          NodePrice price = calculator.price(slot, row, Occupants.GPU, cards - row[Occupants.GPU]);
          price = new NodePrice(index * BLOCK, price.rank(), price.work(), youngestIn(row));
          least = least == null || price.compareTo(least) < 0 ? price : least;
        }
      }
      known[index] = new Block(least, unpriced, occupants.versionOf(index), floor.time());
      return known[index];
    }

    private long youngestIn(long[] row) {
      long youngest = 0;
      for (int at = Occupants.HEADER; at < row.length; at += Occupants.WIDTH) {
        youngest = Math.max(youngest, row[at + Occupants.SEQUENCE]);
      }
      return youngest;
    }

    private void open(int index, long which) {
      for (long rest = unopened[index] & which; rest != 0; rest &= rest - 1) {
        NodePrice price = priceOf.apply(index * BLOCK + Long.numberOfTrailingZeros(rest));
        if (price != null) {
          nodes.add(price);
        }
      }
      unopened[index] &= ~which;
    }

    @Override
    protected @Nullable NodePrice computeNext() {
      while (!closed.isEmpty()
          && (nodes.isEmpty() || closed.element().compareTo(nodes.element()) <= 0)) {
        int index = closed.remove().slot() / BLOCK;
        if (known[index].time() < floor.time()) {
          addTo(closed, summarize(index));
        } else {
          open(index, -1);
        }
      }
      return nodes.isEmpty() ? endOfData() : nodes.remove();
    }
  }
}
