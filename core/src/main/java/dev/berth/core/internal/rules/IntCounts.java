package dev.berth.core.internal.rules;

/** Counts by positive key, in one array, so that a lookup is one fetch from memory. */
final class IntCounts {
  /** Each cell is a key above its count, or zero. A key lies at its home or soon after. */
  private long[] cells = new long[4];

  private int size;

  /** The number of keys whose count is not zero. */
  int size() {
    return size;
  }

  int get(int key) {
    return (int) cells[find(key)];
  }

  /** Changes a count, which must not fall below zero, and returns what it was. */
  int add(int key, int change) {
    int at = find(key);
    int before = (int) cells[at];
    if (before + change == 0) {
      vacate(at);
    } else {
      cells[at] = (long) key << Integer.SIZE | (before + change);
      if (before == 0 && ++size > cells.length / 2) {
        grow();
      }
    }
    return before;
  }

  private int find(int key) {
    int at = home(key);
    while (cells[at] != 0 && keyIn(cells[at]) != key) {
      at = (at + 1) & (cells.length - 1);
    }
    return at;
  }

  private int home(int key) {
    return (key * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(cells.length - 1);
  }

  private static int keyIn(long cell) {
    return (int) (cell >>> Integer.SIZE);
  }

  /** Moves up the keys that a gap would cut off from their homes. */
  private void vacate(int cell) {
    int mask = cells.length - 1;
    int gap = cell;
    for (int at = (gap + 1) & mask; cells[at] != 0; at = (at + 1) & mask) {
      if (((at - home(keyIn(cells[at]))) & mask) >= ((at - gap) & mask)) {
        cells[gap] = cells[at];
        gap = at;
      }
    }
    cells[gap] = 0;
    size--;
  }

  private void grow() {
    long[] old = cells;
    cells = new long[2 * old.length];
    for (long cell : old) {
      if (cell != 0) {
        cells[find(keyIn(cell))] = cell;
      }
    }
  }
}
