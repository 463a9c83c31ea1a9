package dev.berth.core.internal.search;

import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.ledger.ChangeLog;
import dev.berth.core.internal.ledger.Ledger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/*
 * The cached values of one pod shape, under a 16-way tree of upper bounds.
 *
 * Nothing is updated when the ledger changes. On its next use the index reads the change log and
 * values only those nodes again. A rise is pushed up the tree at once. A fall leaves its bounds too
 * high, which is safe, and a search repairs the ones it passes.
 *
 * The search is branch and bound, best child first. It adds the live part at each leaf it reaches,
 * and stops where a bound plus the most that the live part can add cannot beat the best so far.
 * Without live plugins that is one walk down. Ties go to the lowest position.
 */
final class ShapeIndex {
  private static final int SHIFT = 4;
  private static final int FANOUT = 1 << SHIFT;
  private static final long STALE = -1;

  /** Leaves first. Each row is padded to whole blocks, and the last row is one block. */
  private final long[][] rows;

  /** The slot of each position; null where they are the same. */
  private final int @Nullable [] slots;

  private final int size;
  private long caughtUpTo = STALE;
  private long best;
  private int bestPosition;

  ShapeIndex(int size, int @Nullable [] slots) {
    this.size = size;
    this.slots = slots;
    List<long[]> levels = new ArrayList<>();
    int blocks = size;
    do {
      blocks = Math.max(1, (blocks + FANOUT - 1) >> SHIFT);
      levels.add(new long[blocks << SHIFT]);
    } while (blocks > 1);
    rows = levels.toArray(long[][]::new);
  }

  static long bytesFor(int size) {
    return 9L * size + 512;
  }

  void invalidate() {
    caughtUpTo = STALE;
  }

  /** Returns the slot of the best node, or -1. */
  int best(Evaluator evaluator, Ledger ledger) {
    catchUp(evaluator, ledger);
    best = Evaluator.NO_FIT;
    bestPosition = -1;
    visit(rows.length - 1, 0, evaluator, ledger);
    return bestPosition < 0 ? -1 : slotAt(bestPosition);
  }

  private int slotAt(int position) {
    return slots == null ? position : slots[position];
  }

  /** If a plugin throws half way, the position stays behind and the work is done again. */
  private void catchUp(Evaluator evaluator, Ledger ledger) {
    ChangeLog changes = ledger.changes();
    long head = changes.head();
    if (!changes.reaches(caughtUpTo) || head - caughtUpTo > 4L * size) {
      rebuild(evaluator, ledger);
    } else {
      for (long change = caughtUpTo; change < head; change++) {
        int slot = changes.slotIfLatest(change);
        int position = slots == null || slot < 0 ? slot : Arrays.binarySearch(slots, slot);
        if (position >= 0) {
          set(position, evaluator.cached(ledger, slot));
        }
      }
    }
    caughtUpTo = head;
  }

  private void rebuild(Evaluator evaluator, Ledger ledger) {
    caughtUpTo = STALE;
    for (long[] row : rows) {
      Arrays.fill(row, Evaluator.NO_FIT);
    }
    int used = slots == null ? ledger.slotCount() : size;
    for (int position = 0; position < used; position++) {
      set(position, evaluator.cached(ledger, slotAt(position)));
    }
  }

  private void set(int position, long value) {
    rows[0][position] = value;
    int index = position >> SHIFT;
    for (int level = 1; level < rows.length && rows[level][index] < value; level++) {
      rows[level][index] = value;
      index >>= SHIFT;
    }
  }

  /** Searches one block of a row, and returns its repaired bound. */
  private long visit(int level, int block, Evaluator evaluator, Ledger ledger) {
    long[] row = rows[level];
    int base = block << SHIFT;
    int visited = 0;
    long visitedBound = Evaluator.NO_FIT;
    while (true) {
      long bound = Evaluator.NO_FIT;
      for (int i = 0; i < FANOUT; i++) {
        // A visited child reads as all ones, which is NO_FIT, so the loop needs no branch.
        bound = Math.max(bound, row[base + i] | -(long) (visited >> i & 1));
      }
      if (bound == Evaluator.NO_FIT || bound + evaluator.liveMax() < best) {
        return Math.max(bound, visitedBound);
      }
      int child = 0;
      while (row[base + child] != bound || (visited & 1 << child) != 0) {
        child++;
      }
      int first = (base + child) << (SHIFT * level);
      if (!beatsBest(bound + evaluator.liveMax(), first)) {
        return Math.max(bound, visitedBound);
      }
      visited |= 1 << child;
      if (level == 0) {
        consider(first, bound, evaluator.live(ledger.at(slotAt(first))));
      } else {
        row[base + child] = visit(level - 1, base + child, evaluator, ledger);
      }
      visitedBound = Math.max(visitedBound, row[base + child]);
    }
  }

  private void consider(int position, long cached, long live) {
    if (live != Evaluator.NO_FIT && beatsBest(cached + live, position)) {
      best = cached + live;
      bestPosition = position;
    }
  }

  private boolean beatsBest(long value, int position) {
    return value > best || (value == best && position < bestPosition);
  }
}
