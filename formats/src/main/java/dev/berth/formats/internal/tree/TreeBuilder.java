package dev.berth.formats.internal.tree;

import com.google.common.collect.ImmutableMap;
import dev.berth.formats.InputException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds a tree from a parser's events, and holds it to the limits. */
final class TreeBuilder {
  private static final int MAX_DEPTH = 64;
  private static final int MAX_VALUES = 1_000_000;
  private static final int MAX_TEXT = 1 << 20;
  private static final int MAX_ALL_TEXT = 32 << 20;
  private static final int MAX_ANCHORS = 100_000;

  private final String file;
  private final Deque<Open> open = new ArrayDeque<>();
  private final Map<String, Anchored> anchors = new HashMap<>();
  private final Map<String, String> keys = new HashMap<>();
  private @Nullable Data root;
  private int values;
  private int characters;

  /** A value, with what each alias of it adds to the expanded file. */
  private record Anchored(Data data, int values, int characters, int depth) {}

  /** A list or mapping whose end has not come yet. */
  private static final class Open {
    final Data.Kind kind;
    final int line;
    final @Nullable String anchor;
    final int valuesBefore;
    final int charactersBefore;
    final List<Data> items = new ArrayList<>();
    final Map<String, Data> entries = new LinkedHashMap<>();
    @Nullable Data key;
    boolean holdsAnchor;
    int depthBelow;

    Open(
        Data.Kind kind, int line, @Nullable String anchor, int valuesBefore, int charactersBefore) {
      this.kind = kind;
      this.line = line;
      this.anchor = anchor;
      this.valuesBefore = valuesBefore;
      this.charactersBefore = charactersBefore;
    }
  }

  TreeBuilder(String file) {
    this.file = file;
  }

  void start(Data.Kind kind, int line, @Nullable String anchor) {
    checkDepth(1, line);
    anchors.remove(anchor);
    open.addLast(new Open(kind, line, anchor, values, characters));
    count(1, 0, line);
  }

  void end() {
    Open done = open.removeLast();
    merge(done.entries);
    Data data =
        new Data(
            done.kind,
            done.line,
            "",
            List.copyOf(done.items),
            ImmutableMap.copyOf(done.entries),
            done.holdsAnchor || done.anchor != null);
    int depth = done.depthBelow + 1;
    if (done.anchor != null) {
      mark(
          done.anchor,
          new Anchored(
              data, values - done.valuesBefore, characters - done.charactersBefore, depth));
    }
    add(data, depth);
  }

  void scalar(Data.Kind kind, int line, String text, @Nullable String anchor) {
    if (text.length() > MAX_TEXT) {
      throw error(line, "is too long; the limit is " + MAX_TEXT + " characters");
    }
    count(expectsKey() ? 0 : 1, text.length(), line);
    Data data = Data.leaf(kind, line, text).holdingAnchor(anchor != null);
    if (anchor != null) {
      mark(anchor, new Anchored(data, 1, text.length(), 0));
    }
    add(data, 0);
  }

  void alias(int line, String anchor) {
    Anchored target = anchors.get(anchor);
    if (target == null) {
      throw error(
          line,
          "*" + anchor + " refers to nothing; a value marked &" + anchor + " must end before it");
    }
    checkDepth(target.depth(), line);
    count(target.values(), target.characters(), line);
    add(target.data().at(line).holdingAnchor(false), target.depth());
  }

  Value finish() {
    if (root == null || root.kind() == Data.Kind.NULL) {
      throw new InputException(file, 0, "", "the file is empty");
    }
    return new Value(file, "", root);
  }

  /** An error at the key that is being read. */
  InputException error(int line, String problem) {
    String path = "";
    for (Open level : open) {
      if (level.kind == Data.Kind.LIST) {
        path += "[" + level.items.size() + "]";
      } else if (level.key != null) {
        path = Value.join(path, level.key.text());
      }
    }
    return Value.error(file, line, path, problem);
  }

  private boolean expectsKey() {
    Open parent = open.peekLast();
    return parent != null && parent.kind == Data.Kind.MAPPING && parent.key == null;
  }

  private void checkDepth(int more, int line) {
    if (open.size() + more > MAX_DEPTH) {
      throw new InputException(
          file,
          line,
          "",
          "is nested too deeply; the limit is " + MAX_DEPTH + " levels, with aliases expanded");
    }
  }

  private void mark(String anchor, Anchored value) {
    anchors.put(anchor, value);
    if (anchors.size() > MAX_ANCHORS) {
      throw error(
          value.data().line(), "the file has too many anchors; the limit is " + MAX_ANCHORS);
    }
  }

  private void count(int moreValues, int moreCharacters, int line) {
    values += moreValues;
    characters += moreCharacters;
    if (characters > MAX_ALL_TEXT) {
      throw error(
          line,
          "the file holds too much text; the limit is "
              + MAX_ALL_TEXT
              + " characters, with aliases expanded");
    }
    if (values > MAX_VALUES) {
      throw error(
          line,
          "the file holds too many values; the limit is " + MAX_VALUES + ", with aliases expanded");
    }
  }

  private void add(Data data, int depth) {
    Open parent = open.peekLast();
    if (parent == null) {
      addDocument(data);
      return;
    }
    parent.holdsAnchor |= data.holdsAnchor();
    parent.depthBelow = Math.max(parent.depthBelow, depth);
    if (parent.kind == Data.Kind.LIST) {
      parent.items.add(data);
    } else if (parent.key == null) {
      addKey(parent, data);
    } else {
      parent.entries.put(
          keys.computeIfAbsent(parent.key.text(), key -> key), data.at(parent.key.line()));
      parent.key = null;
    }
  }

  private void addDocument(Data data) {
    if (root == null || root.kind() == Data.Kind.NULL) {
      root = data;
    } else if (data.kind() != Data.Kind.NULL) {
      throw error(data.line(), "a second document starts here; keep one to a file");
    }
  }

  private void addKey(Open mapping, Data key) {
    if (key.kind() == Data.Kind.LIST || key.kind() == Data.Kind.MAPPING) {
      throw error(key.line(), "a key is a list or a mapping; use plain text");
    }
    mapping.key = key;
    Data first = mapping.entries.get(key.text());
    if (first != null) {
      throw error(key.line(), "duplicate key, first given on line " + first.line() + "; keep one");
    }
  }

  /** Applies {@code <<}: the mapping's own keys win, then those of earlier sources. */
  private void merge(Map<String, Data> entries) {
    Data merged = entries.remove("<<");
    if (merged == null) {
      return;
    }
    for (Data source : merged.kind() == Data.Kind.LIST ? merged.items() : List.of(merged)) {
      if (source.kind() != Data.Kind.MAPPING) {
        throw error(source.line(), "<< merges only mappings; give it one, or a list of them");
      }
      source.entries().forEach(entries::putIfAbsent);
    }
  }
}
