package dev.berth.formats.internal.tree;

import com.google.common.collect.ImmutableMap;
import java.util.List;
import java.util.Map;

/**
 * A parsed value without its path, so that aliases can share it.
 *
 * @param line where it starts, or where its key does
 * @param text a scalar as it was typed
 * @param holdsAnchor whether it, or a value written inside it, is marked with an anchor
 */
record Data(
    Kind kind,
    int line,
    String text,
    List<Data> items,
    Map<String, Data> entries,
    boolean holdsAnchor) {
  enum Kind {
    MISSING,
    NULL,
    SCALAR,
    LIST,
    MAPPING,
    /** Only of a token. */
    ALIAS,
    /** Only of a token: the end of a list, a mapping or the file. */
    END
  }

  static Data leaf(Kind kind, int line, String text) {
    return new Data(kind, line, text, List.of(), Map.of(), false);
  }

  static Data mapping(int line, Map<String, Data> entries) {
    return new Data(Kind.MAPPING, line, "", List.of(), ImmutableMap.copyOf(entries), false);
  }

  Data at(int otherLine) {
    return otherLine == line ? this : new Data(kind, otherLine, text, items, entries, holdsAnchor);
  }

  Data holdingAnchor(boolean holds) {
    return holds == holdsAnchor ? this : new Data(kind, line, text, items, entries, holds);
  }
}
