package dev.berth.formats.internal.tree;

import java.util.List;
import java.util.Map;

/**
 * A parsed value without its path, so that aliases can share it.
 *
 * @param line where it starts, or where its key does
 * @param text a scalar as it was typed
 * @param size how many values it holds, itself included, with every alias expanded
 * @param holdsAnchor whether it, or a value written inside it, is marked with an anchor
 */
record Data(
    Kind kind,
    int line,
    String text,
    List<Data> items,
    Map<String, Data> entries,
    int size,
    boolean holdsAnchor) {
  enum Kind {
    MISSING,
    NULL,
    SCALAR,
    LIST,
    MAPPING
  }

  static Data leaf(Kind kind, int line, String text) {
    return new Data(kind, line, text, List.of(), Map.of(), 1, false);
  }

  Data at(int otherLine) {
    return otherLine == line
        ? this
        : new Data(kind, otherLine, text, items, entries, size, holdsAnchor);
  }

  Data holdingAnchor(boolean holds) {
    return holds == holdsAnchor ? this : new Data(kind, line, text, items, entries, size, holds);
  }
}
