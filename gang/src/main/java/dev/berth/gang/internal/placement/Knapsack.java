package dev.berth.gang.internal.placement;

import dev.berth.core.internal.fit.NodeFit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds how many members of each kind are worth most on one node, by branch and bound. */
final class Knapsack {
  private static final int MAX_STEPS = 20_000;

  /** Any better load will do, so the search for the very best is kept short. */
  private static final int STEPS_ONCE_IMPROVED = 200;

  private final long[][] asks;
  private final long[] rivals;
  private final int[] most;
  private final double[] prices;
  private final WorkBudget budget;
  private final int[] counts;
  private int[] order = {};
  private boolean spread;
  private int patience = STEPS_ONCE_IMPROVED;
  private int steps;
  private double bestWorth;
  private int @Nullable [] best;

  Knapsack(long[][] asks, long[] rivals, int[] most, double[] prices, WorkBudget budget) {
    this.asks = asks;
    this.rivals = rivals;
    this.most = most;
    this.prices = prices;
    this.budget = budget;
    counts = new int[most.length];
  }

  /** Returns counts by kind that are worth more than some amount, or null if it finds none. */
  int @Nullable [] beat(double worth, long[] free, @Nullable CardRoom cards, boolean spreadShares) {
    // Cards are always dealt in the order of the kinds, so that a load can be dealt again.
    order =
        IntStream.range(0, most.length)
            .filter(kind -> most[kind] > 0 && prices[kind] > 0)
            .boxed()
            .sorted(Comparator.comparingDouble(kind -> cards == null ? -density(kind, free) : 0))
            .mapToInt(Integer::intValue)
            .toArray();
    budget.spend(10L * most.length);
    spread = spreadShares;
    steps = 0;
    bestWorth = worth;
    best = null;
    extend(0, free, cards, 0, 0);
    return best;
  }

  /** Returns an amount that no load exceeds. */
  double bound(long[] free) {
    patience = MAX_STEPS;
    beat(0, free, null, false);
    return finished() ? bestWorth : boundFrom(0, free);
  }

  /** Whether the last search passed over nothing. */
  boolean finished() {
    return steps < (best == null ? MAX_STEPS : patience);
  }

  private double density(int kind, long[] free) {
    double part = Double.MIN_NORMAL;
    for (int r = 0; r < free.length; r++) {
      part = Math.max(part, (double) asks[kind][r] / Math.max(1, free[r]));
    }
    return prices[kind] / part;
  }

  private void extend(int depth, long[] free, @Nullable CardRoom cards, long barred, double worth) {
    steps++;
    if (worth > bestWorth) {
      bestWorth = worth;
      best = counts.clone();
    }
    if (depth == order.length || worth + boundFrom(depth, free) <= bestWorth) {
      return;
    }
    int kind = order[depth];
    int copies = (barred >>> kind & 1) != 0 ? 0 : copies(kind, free);
    List<CardRoom> dealt = cards == null ? List.of() : deal(cards, kind, copies);
    copies = cards == null ? copies : dealt.size() - 1;
    int fewest = depth == order.length - 1 ? copies : 0;
    long[] left = new long[free.length];
    // The first descent always ends, so that a better load is never cut off half made.
    for (int count = copies; count >= fewest && (count == copies || finished()); count--) {
      for (int r = 0; r < free.length; r++) {
        left[r] = free[r] - count * asks[kind][r];
      }
      counts[kind] = count;
      extend(
          depth + 1,
          left,
          cards == null ? null : dealt.get(count),
          count == 0 ? barred : barred | rivals[kind],
          worth + count * prices[kind]);
    }
    counts[kind] = 0;
  }

  /** The cards with none of a kind added, with one, and so on. */
  private List<CardRoom> deal(CardRoom cards, int kind, int copies) {
    List<CardRoom> dealt = new ArrayList<>();
    CardRoom next = cards;
    while (next != null) {
      dealt.add(next);
      next = dealt.size() > copies ? null : next.with(kind, spread);
    }
    budget.spend(2L * dealt.size() * cards.size());
    return dealt;
  }

  private int copies(int kind, long[] free) {
    long copies = (rivals[kind] >>> kind & 1) != 0 ? Math.min(1, most[kind]) : most[kind];
    for (int r = 0; r < free.length; r++) {
      copies = NodeFit.copies(free[r], asks[kind][r], copies);
    }
    return (int) copies;
  }

  /** The least of: each kind with the node to itself, and each resource at its best price. */
  private double boundFrom(int depth, long[] free) {
    budget.spend((long) (order.length - depth) * free.length);
    double alone = 0;
    double[] without = new double[free.length];
    double[] unitPrice = new double[free.length];
    for (int i = depth; i < order.length; i++) {
      int kind = order[i];
      double worth = prices[kind] * copies(kind, free);
      alone += worth;
      for (int r = 0; r < free.length && worth > 0; r++) {
        if (asks[kind][r] == 0) {
          without[r] += worth;
        } else {
          unitPrice[r] = Math.max(unitPrice[r], prices[kind] / asks[kind][r]);
        }
      }
    }
    double bound = alone;
    for (int r = 0; r < free.length; r++) {
      bound = Math.min(bound, without[r] + unitPrice[r] * free[r]);
    }
    return bound;
  }
}
