package dev.berth.core.internal.search;

import com.google.common.primitives.Longs;
import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Ledger;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/*
 * Branch and bound over a BoundIndex, the better half first.
 *
 * Scores say how high they can reach in a box, and a box that cannot beat the best node so far is
 * passed over. Single nodes are evaluated in full, so loose bounds and filters unknown to the index
 * cost time but never the right answer. Past a budget of boxes the search gives up, and the caller
 * uses an index of that shape instead.
 */
final class BoundSearch {
  static final int GAVE_UP = -2;

  /** What evaluating a node costs, counted in boxes. */
  private static final int NODE_COST = 3;

  private final Ledger ledger;
  private final BoundIndex index;
  private final long[] pointBounds = new long[Forest.LEAF_SIZE];
  private long[] rootBounds = {};
  private int boxesLeft;
  private long best;
  private int bestSlot;

  /** Searches only the nodes in {@code slots}, or with null all. */
  BoundSearch(Ledger ledger, @Nullable BitSet slots) {
    this.ledger = ledger;
    index = new BoundIndex(ledger, slots);
  }

  /** What is left of the last search's budget; negative if it gave up. */
  int boxesLeft() {
    return boxesLeft;
  }

  /** Returns the slot of the best node, -1 if none fits, or {@link #GAVE_UP}. */
  int best(Evaluator evaluator, int budget) {
    index.catchUp();
    List<Family> families = index.families();
    int count = families.size();
    boxesLeft = budget - count;
    best = Evaluator.NO_FIT;
    bestSlot = -1;
    if (count > 0 && boxesLeft >= 0) {
      Box box = new Box(families.get(0), index.forest());
      searchFamilies(families, box, evaluator);
      if (box.misled) {
        index.stopRounding();
        return best(evaluator, budget);
      }
    }
    return boxesLeft < 0 ? GAVE_UP : bestSlot;
  }

  private void searchFamilies(List<Family> families, Box box, Evaluator evaluator) {
    int count = families.size();
    rootBounds = Longs.ensureCapacity(rootBounds, count, count);
    int first = 0;
    for (int i = 0; i < count; i++) {
      Family family = families.get(i);
      rootBounds[i] =
          evaluator.fit().mayFit(family.type, family.healthyGpus, family.idleGpus)
              ? bound(evaluator, box.in(family).around(family.tree))
              : Evaluator.NO_FIT;
      first = rootBounds[i] > rootBounds[first] ? i : first;
    }
    // The most promising family goes first, which rules most others out at their roots.
    for (int turn = 0; turn < count; turn++) {
      int i = turn == 0 ? first : turn == first ? 0 : turn;
      if (rootBounds[i] >= best) {
        visit(families.get(i).tree, rootBounds[i], box.in(families.get(i)), evaluator);
      }
    }
  }

  private void visit(int top, long topBound, Box box, Evaluator evaluator) {
    Forest forest = index.forest();
    int link = top;
    long bound = topBound;
    while (beatsBest(bound, forest.firstSlot(link)) && boxesLeft >= 0) {
      int target = forest.target(link);
      if (target < 0) {
        visitLeaf(-target, box, evaluator);
        return;
      }
      boxesLeft -= 2;
      int low = Forest.firstLink(target);
      int high = low + forest.linkCells;
      long lowBound = bound(evaluator, box.around(low));
      long highBound = bound(evaluator, box.around(high));
      boolean lowFirst = before(lowBound, forest.firstSlot(low), highBound, forest.firstSlot(high));
      visit(lowFirst ? low : high, lowFirst ? lowBound : highBound, box, evaluator);
      link = lowFirst ? high : low;
      bound = lowFirst ? highBound : lowBound;
    }
  }

  private void visitLeaf(int leaf, Box box, Evaluator evaluator) {
    Forest forest = index.forest();
    int count = forest.size(leaf);
    boxesLeft -= count;
    for (int i = 0; i < count; i++) {
      pointBounds[i] = bound(evaluator, box.at(forest.point(leaf, i)));
    }
    while (true) {
      int next = -1;
      long nextBound = best;
      int nextSlot = bestSlot;
      for (int i = 0; i < count; i++) {
        if (pointBounds[i] >= nextBound) {
          int slot = forest.slotOf(forest.point(leaf, i));
          if (before(pointBounds[i], slot, nextBound, nextSlot)) {
            next = i;
            nextBound = pointBounds[i];
            nextSlot = slot;
          }
        }
      }
      if (next < 0) {
        return;
      }
      pointBounds[next] = Evaluator.NO_FIT;
      consider(nextSlot, evaluator);
    }
  }

  private static long bound(Evaluator evaluator, Box box) {
    NodeFit fit = evaluator.fit();
    return box.mayHave(fit.cpu, fit.memory) ? evaluator.bound(box) : Evaluator.NO_FIT;
  }

  private void consider(int slot, Evaluator evaluator) {
    boxesLeft -= NODE_COST;
    long value = evaluator.total(ledger.at(slot));
    if (beatsBest(value, slot)) {
      best = value;
      bestSlot = slot;
    }
  }

  /** With no best yet its slot is -1, so {@link Evaluator#NO_FIT} beats nothing. */
  private boolean beatsBest(long value, int slot) {
    return before(value, slot, best, bestSlot);
  }

  private static boolean before(long value, int slot, long otherValue, int otherSlot) {
    return value > otherValue || (value == otherValue && slot < otherSlot);
  }
}
