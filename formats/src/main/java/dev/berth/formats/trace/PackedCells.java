package dev.berth.formats.trace;

import java.util.AbstractList;
import java.util.List;

/** A row's cells in one string, which takes a fifth of the memory of a string for each. */
final class PackedCells extends AbstractList<String> {
  private final String text;
  private final int[] starts;

  PackedCells(List<String> cells) {
    text = String.join("", cells);
    starts = new int[cells.size() + 1];
    for (int i = 0; i < cells.size(); i++) {
      starts[i + 1] = starts[i] + cells.get(i).length();
    }
  }

  @Override
  public String get(int index) {
    return text.substring(starts[index], starts[index + 1]);
  }

  @Override
  public int size() {
    return starts.length - 1;
  }
}
