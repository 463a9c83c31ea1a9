package dev.berth.gang.internal.defrag;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** Hands out the sets of up to 63 gangs, the cheapest first, and makes each only when asked. */
final class Subsets {
  static final int MAX_GANGS = 63;

  /**
   * One set.
   *
   * @param withoutLast the price of all but its dearest gang
   */
  private record Subset(long bits, Price price, Price withoutLast) {}

  private final List<Mover> movers;
  private final PriorityQueue<Subset> next =
      new PriorityQueue<>(Comparator.comparing(Subset::price).thenComparingLong(Subset::bits));

  /** The gangs come cheapest first. */
  Subsets(List<Mover> movers) {
    this.movers = movers;
    offer(0, Price.NOTHING, 0);
  }

  boolean hasNext() {
    return !next.isEmpty();
  }

  Price nextPrice() {
    return next.element().price;
  }

  /** Each set is reached once: from a cheaper one, by adding a gang or exchanging the dearest. */
  List<Mover> next() {
    Subset set = next.remove();
    long last = Long.highestOneBit(set.bits);
    int following = Long.numberOfTrailingZeros(last) + 1;
    offer(set.bits, set.price, following);
    offer(set.bits ^ last, set.withoutLast, following);
    List<Mover> members = new ArrayList<>(Long.bitCount(set.bits));
    for (long rest = set.bits; rest != 0; rest &= rest - 1) {
      members.add(movers.get(Long.numberOfTrailingZeros(rest)));
    }
    return members;
  }

  private void offer(long bits, Price price, int added) {
    if (added < Math.min(movers.size(), MAX_GANGS)) {
      next.add(new Subset(bits | 1L << added, price.plus(movers.get(added).price()), price));
    }
  }
}
