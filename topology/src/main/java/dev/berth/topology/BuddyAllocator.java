package dev.berth.topology;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * Hands out cells of a uniform tree, splitting a larger one only when it must and merging buddies
 * that are all free again.
 *
 * <p>Level 0 is the leaves. The cells of a level are numbered from 0, left to right, so the
 * children of cell {@code i} are {@code i * fanout} and those after it. The state depends only on
 * which cells are taken, not on the order. A call costs the sum of the fanouts, plus a scan of one
 * bit a cell in {@link #allocate}. Not thread-safe.
 */
public final class BuddyAllocator {
  /** The most leaves that a tree may have. */
  public static final int MAX_LEAVES = 1 << 24;

  /** The children of a cell of each level; unused for leaves. */
  private final int[] fanout;

  private final int[] cells;
  private final int[] freeCount;

  /** The free cells whose parent is not free. */
  private final BitSet[] free;

  private final BitSet[] taken;

  /**
   * Starts with everything free. {@code new BuddyAllocator(4, 2, 2, 2)} is four nodes of eight
   * cards, with pairs at level 1, sockets at 2 and nodes at 3.
   *
   * @param fanouts the children of a cell at level 1, at level 2, and so on
   */
  public BuddyAllocator(int topCells, int... fanouts) {
    requireNonNull(fanouts, "fanouts");
    checkArgument(topCells >= 0, "topCells is %s; use zero or more", topCells);
    int top = fanouts.length;
    fanout = new int[top + 1];
    cells = new int[top + 1];
    long count = topCells;
    for (int level = top; level >= 0; level--) {
      checkArgument(
          count <= MAX_LEAVES, "the tree is too large; use at most %s leaves", MAX_LEAVES);
      cells[level] = (int) count;
      fanout[level] = level == 0 ? 1 : fanouts[level - 1];
      checkArgument(
          fanout[level] >= 1, "level %s has fanout %s; use 1 or more", level, fanout[level]);
      count *= fanout[level];
    }
    freeCount = new int[top + 1];
    free = Stream.generate(BitSet::new).limit(top + 1L).toArray(BitSet[]::new);
    taken = Stream.generate(BitSet::new).limit(top + 1L).toArray(BitSet[]::new);
    free[top].set(0, topCells);
    freeCount[top] = topCells;
  }

  /** Takes a cell from the smallest free cell that has one, the leftmost among equals. */
  public OptionalInt allocate(int level) {
    checkLevel(level);
    int leavesPerCell = 1;
    for (int from = level; from < cells.length; from++) {
      leavesPerCell *= from == level ? 1 : fanout[from];
      if (freeCount[from] > 0) {
        int index = free[from].nextSetBit(0) * leavesPerCell;
        take(level, index);
        return OptionalInt.of(index);
      }
    }
    return OptionalInt.empty();
  }

  /** Takes this very cell. Returns false, and changes nothing, if any part of it is taken. */
  public boolean take(int level, int index) {
    int from = freeLevel(level, index);
    if (from < 0) {
      return false;
    }
    int cell = index;
    for (int at = level; at < from; at++) {
      int parent = cell / fanout[at + 1];
      mark(at, parent * fanout[at + 1], fanout[at + 1], true);
      mark(at, cell, 1, false);
      cell = parent;
    }
    mark(from, cell, 1, false);
    taken[level].set(index);
    return true;
  }

  /** Gives back a cell that was taken. */
  public void release(int level, int index) {
    checkCell(level, index);
    checkArgument(
        taken[level].get(index),
        "cell %s of level %s is not taken; release what allocate or take gave",
        index,
        level);
    taken[level].clear(index);
    int cell = index;
    mark(level, cell, 1, true);
    for (int at = level; at + 1 < cells.length; at++) {
      int buddies = fanout[at + 1];
      cell /= buddies;
      if (!allFree(at, cell * buddies, buddies)) {
        return;
      }
      mark(at, cell * buddies, buddies, false);
      mark(at + 1, cell, 1, true);
    }
  }

  /** Returns the level of the largest free cell that holds this one, or -1 if it is not free. */
  public int freeLevel(int level, int index) {
    checkCell(level, index);
    int cell = index;
    for (int at = level; at < cells.length; at++) {
      cell /= at == level ? 1 : fanout[at];
      if (free[at].get(cell)) {
        return at;
      }
    }
    return -1;
  }

  /** Returns how many cells of a level are free while their parent is not. */
  public int freeCells(int level) {
    checkLevel(level);
    return freeCount[level];
  }

  private boolean allFree(int level, int first, int count) {
    for (int cell = first; cell < first + count; cell++) {
      if (!free[level].get(cell)) {
        return false;
      }
    }
    return true;
  }

  private void mark(int level, int first, int count, boolean isFree) {
    // A bit past the last cell stays set, or BitSet would search for its new length on each clear.
    free[level].set(cells[level]);
    taken[level].set(cells[level]);
    free[level].set(first, first + count, isFree);
    freeCount[level] += isFree ? count : -count;
  }

  private void checkLevel(int level) {
    checkArgument(
        level >= 0 && level < cells.length, "level is %s; use 0 to %s", level, cells.length - 1);
  }

  private void checkCell(int level, int index) {
    checkLevel(level);
    checkArgument(
        index >= 0 && index < cells[level], "cell is %s; its level has %s", index, cells[level]);
  }
}
