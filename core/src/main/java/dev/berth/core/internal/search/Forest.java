package dev.berth.core.internal.search;

import com.google.common.primitives.Longs;

/*
 * Trees of points, one for each family, that know the smallest box around every subtree.
 *
 * A point is a node's slot, its key and its amounts. A tree is a binary trie over the keys, with a
 * handful of points in each leaf. All lie in one array of cells and refer to each other by index:
 * the search is bound by cache misses, which separate objects would add to.
 *
 *   link   the least amounts, the greatest amounts, the first slot, the fork or leaf that they cover
 *   tree   one link, to its root
 *   fork   the link above it, a key from below, the bit that splits its halves, and a link to each
 *   leaf   the link above it, the number of points, and the points
 *
 * A link names a fork by its first cell and a leaf by the negative of that. Zero is an empty tree.
 */
final class Forest {
  /** Keys end in the slot, so that no two are equal and like nodes lie in the order of ties. */
  static final int SLOT_BITS = 26;

  static final int LEAF_SIZE = 8;

  /** The amounts of a point are used cpu and memory, or those and then the assumed ones. */
  static final int USED = 2;

  static final int USED_AND_ASSUMED = 4;

  private static final int ABOVE = 0;
  private static final int FORK_KEY = 1;
  private static final int FORK_BIT = 2;
  private static final int FORK_LINKS = 3;
  private static final int LEAF_COUNT = 1;
  private static final int LEAF_POINTS = 2;

  /** The number of amounts in a point. */
  final int amounts;

  final int linkCells;
  final int pointCells;
  long[] cells = new long[256];

  private final int[] leafOfSlot;
  private final Pool trees;
  private final Pool forks;
  private final Pool leaves;
  private int used = 1;

  /** Hands out records of one size, and chains the freed ones through their first cells. */
  private final class Pool {
    private final int size;
    private int firstFree;

    Pool(int size) {
      this.size = size;
    }

    int take() {
      int record = firstFree;
      if (record != 0) {
        firstFree = (int) cells[record];
        return record;
      }
      cells = Longs.ensureCapacity(cells, used + size, used / 4);
      used += size;
      return used - size;
    }

    void free(int record) {
      cells[record] = firstFree;
      firstFree = record;
    }
  }

  Forest(int slots, int amounts) {
    this.amounts = amounts;
    linkCells = 2 * amounts + 2;
    pointCells = amounts + 1;
    leafOfSlot = new int[slots];
    trees = new Pool(linkCells);
    forks = new Pool(FORK_LINKS + 2 * linkCells);
    leaves = new Pool(LEAF_POINTS + LEAF_SIZE * pointCells);
  }

  int firstSlot(int link) {
    return (int) cells[link + 2 * amounts];
  }

  int target(int link) {
    return (int) cells[link + linkCells - 1];
  }

  /** The other link of the fork follows it. */
  static int firstLink(int fork) {
    return fork + FORK_LINKS;
  }

  int size(int leaf) {
    return (int) cells[leaf + LEAF_COUNT];
  }

  /** A point is its amounts and then its key. */
  int point(int leaf, int position) {
    return firstPoint(leaf) + position * pointCells;
  }

  private static int firstPoint(int leaf) {
    return leaf + LEAF_POINTS;
  }

  private int endOfPoints(int leaf) {
    return point(leaf, size(leaf));
  }

  int slotOf(int point) {
    return slotIn(cells[point + amounts]);
  }

  private static int slotIn(long key) {
    return (int) key & ((1 << SLOT_BITS) - 1);
  }

  /** Returns the link of a new, empty tree. */
  int newTree() {
    int tree = trees.take();
    cells[tree + linkCells - 1] = 0;
    return tree;
  }

  /** Frees a tree if it is empty, and returns whether it was. */
  boolean freeIfEmpty(int tree) {
    if (target(tree) != 0) {
      return false;
    }
    trees.free(tree);
    return true;
  }

  /** Returns the point of a slot that is in some tree. */
  int pointOf(int slot) {
    int point = firstPoint(leafOfSlot[slot]);
    while (slotOf(point) != slot) {
      point += pointCells;
    }
    return point;
  }

  /** Adds a point, widening the boxes on its way down. */
  void add(int tree, long[] point) {
    long key = point[amounts];
    int link = tree;
    while (true) {
      int target = target(link);
      if (target == 0) {
        startLeaf(link, point);
        return;
      }
      if (target < 0 && cells[-target + LEAF_COUNT] < LEAF_SIZE) {
        widen(link, point, 0);
        append(-target, point, 0);
        return;
      }
      if (target < 0) {
        split(link, -target);
        continue;
      }
      int differs = Long.numberOfLeadingZeros(cells[target + FORK_KEY] ^ key);
      if (differs < cells[target + FORK_BIT]) {
        forkAbove(link, differs, point);
        return;
      }
      widen(link, point, 0);
      link = side(target, key);
    }
  }

  /** Removes the point of a slot from its tree. */
  void remove(int tree, int slot) {
    int leaf = leafOfSlot[slot];
    int point = pointOf(slot);
    int link = (int) cells[leaf + ABOVE];
    copyPoint(cells, endOfPoints(leaf) - pointCells, point);
    int left = (int) --cells[leaf + LEAF_COUNT];
    if (link == tree) {
      if (left == 0) {
        leaves.free(leaf);
        cells[tree + linkCells - 1] = 0;
      } else {
        fitLeaf(link, leaf);
      }
      return;
    }
    int fork = forkOf(link);
    int sibling = link == firstLink(fork) ? link + linkCells : link - linkCells;
    int other = target(sibling);
    boolean merges =
        left == 0
            || (left <= 2 && other < 0 && left + cells[-other + LEAF_COUNT] <= LEAF_SIZE * 3 / 4);
    if (merges) {
      for (int moved = firstPoint(leaf); moved < endOfPoints(leaf); moved += pointCells) {
        widen(sibling, cells, moved);
        append(-other, cells, moved);
      }
      link = (int) cells[fork + ABOVE];
      move(sibling, link);
      leaves.free(leaf);
      forks.free(fork);
    } else if (!fitLeaf(link, leaf)) {
      return;
    }
    while (link != tree) {
      fork = forkOf(link);
      link = (int) cells[fork + ABOVE];
      if (!fitFork(link, fork)) {
        return;
      }
    }
  }

  private int side(int fork, long key) {
    return firstLink(fork) + (int) (key << cells[fork + FORK_BIT] >>> 63) * linkCells;
  }

  /** A link's last cell holds its fork in the high half. */
  private int forkOf(int link) {
    return (int) (cells[link + linkCells - 1] >>> Integer.SIZE);
  }

  private void setTarget(int link, int target) {
    cells[link + linkCells - 1] = (long) forkOf(link) << Integer.SIZE | (target & 0xFFFFFFFFL);
    cells[Math.abs(target) + ABOVE] = link;
  }

  private int newFork(long key, int bit) {
    int fork = forks.take();
    cells[fork + FORK_KEY] = key;
    cells[fork + FORK_BIT] = bit;
    cells[firstLink(fork) + linkCells - 1] = (long) fork << Integer.SIZE;
    cells[firstLink(fork) + 2 * linkCells - 1] = (long) fork << Integer.SIZE;
    return fork;
  }

  private int newLeaf(int link) {
    int leaf = leaves.take();
    cells[leaf + LEAF_COUNT] = 0;
    setTarget(link, -leaf);
    return leaf;
  }

  private void startLeaf(int link, long[] point) {
    int leaf = newLeaf(link);
    append(leaf, point, 0);
    fitLeaf(link, leaf);
  }

  /** Gives a point that lies outside a subtree a leaf of its own beside it. */
  private void forkAbove(int link, int bit, long[] point) {
    long key = point[amounts];
    int fork = newFork(key, bit);
    move(link, side(fork, ~key));
    startLeaf(side(fork, key), point);
    setTarget(link, fork);
    widen(link, point, 0);
  }

  /** Splits a leaf's points at the first bit in which their keys differ. */
  private void split(int link, int leaf) {
    long key = cells[firstPoint(leaf) + amounts];
    long differences = 0;
    for (int point = firstPoint(leaf); point < endOfPoints(leaf); point += pointCells) {
      differences |= key ^ cells[point + amounts];
    }
    int fork = newFork(key, Long.numberOfLeadingZeros(differences));
    int low = newLeaf(firstLink(fork));
    int high = newLeaf(firstLink(fork) + linkCells);
    for (int point = firstPoint(leaf); point < endOfPoints(leaf); point += pointCells) {
      append(-target(side(fork, cells[point + amounts])), cells, point);
    }
    fitLeaf(firstLink(fork), low);
    fitLeaf(firstLink(fork) + linkCells, high);
    setTarget(link, fork);
    leaves.free(leaf);
  }

  private void append(int leaf, long[] source, int point) {
    int end = endOfPoints(leaf);
    copyPoint(source, point, end);
    cells[leaf + LEAF_COUNT]++;
    leafOfSlot[slotOf(end)] = leaf;
  }

  // Here and below, a loop over two or four amounts would cost more than its body.
  private void copyPoint(long[] source, int from, int to) {
    cells[to] = source[from];
    cells[to + 1] = source[from + 1];
    cells[to + 2] = source[from + 2];
    if (amounts > USED) {
      cells[to + 3] = source[from + 3];
      cells[to + 4] = source[from + 4];
    }
  }

  private void move(int from, int to) {
    System.arraycopy(cells, from, cells, to, linkCells - 1);
    setTarget(to, target(from));
  }

  private void widen(int link, long[] source, int point) {
    widenPair(link, source[point], source[point + 1]);
    if (amounts > USED) {
      widenPair(link + USED, source[point + USED], source[point + USED + 1]);
    }
    cells[link + 2 * amounts] = Math.min(firstSlot(link), slotIn(source[point + amounts]));
  }

  private void widenPair(int least, long cpu, long memory) {
    int most = least + amounts;
    cells[least] = min(cells[least], cpu);
    cells[least + 1] = min(cells[least + 1], memory);
    cells[most] = max(cells[most], cpu);
    cells[most + 1] = max(cells[most + 1], memory);
  }

  /** Fits a link's box around its leaf, and returns whether that changed it. */
  private boolean fitLeaf(int link, int leaf) {
    long change = fitLeafPair(link, leaf, 0) | (amounts > USED ? fitLeafPair(link, leaf, USED) : 0);
    return change != 0;
  }

  private long fitLeafPair(int link, int leaf, int pair) {
    long leastCpu = Long.MAX_VALUE;
    long leastMemory = Long.MAX_VALUE;
    long mostCpu = 0;
    long mostMemory = 0;
    int first = Integer.MAX_VALUE;
    for (int point = firstPoint(leaf), end = endOfPoints(leaf); point < end; point += pointCells) {
      leastCpu = min(leastCpu, cells[point + pair]);
      mostCpu = max(mostCpu, cells[point + pair]);
      leastMemory = min(leastMemory, cells[point + pair + 1]);
      mostMemory = max(mostMemory, cells[point + pair + 1]);
      first = Math.min(first, slotOf(point));
    }
    return write(link + pair, leastCpu)
        | write(link + pair + 1, leastMemory)
        | write(link + amounts + pair, mostCpu)
        | write(link + amounts + pair + 1, mostMemory)
        | write(link + 2 * amounts, first);
  }

  private boolean fitFork(int link, int fork) {
    int low = firstLink(fork);
    long change =
        write(link + 2 * amounts, Math.min(firstSlot(low), firstSlot(low + linkCells)))
            | fitForkPair(link, low)
            | (amounts > USED ? fitForkPair(link + USED, low + USED) : 0);
    return change != 0;
  }

  private long fitForkPair(int least, int low) {
    int high = low + linkCells;
    return write(least, min(cells[low], cells[high]))
        | write(least + 1, min(cells[low + 1], cells[high + 1]))
        | write(least + amounts, max(cells[low + amounts], cells[high + amounts]))
        | write(least + amounts + 1, max(cells[low + amounts + 1], cells[high + amounts + 1]));
  }

  /** For amounts, which are not negative. {@code Math.min} of longs is a branch on Java 17. */
  private static long min(long one, long other) {
    return other + ((one - other) & (one - other) >> 63);
  }

  private static long max(long one, long other) {
    return one - ((one - other) & (one - other) >> 63);
  }

  /** Returns zero if the cell had that value already. */
  private long write(int cell, long value) {
    long change = cells[cell] ^ value;
    cells[cell] = value;
    return change;
  }
}
