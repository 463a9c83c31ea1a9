package dev.berth.formats.internal.tree;

import com.google.common.base.Ascii;
import dev.berth.formats.InputException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import tools.jackson.core.JacksonException;

/** Builds trees from a file's tokens, and keeps aliases from making them endless. */
final class TreeBuilder {
  private static final int MAX_DEPTH = 100;
  private static final int MAX_VALUES = 1_000_000;
  private static final int MAX_CHARACTERS = 32 << 20;
  private static final Pattern HARMLESS_TAG =
      Pattern.compile("(tag:yaml.org,2002:)?(str|int|float|bool|map|seq)");

  /** A value, with what each alias of it adds to the expanded file. */
  private record Anchored(Data data, int values, int characters, int depth) {}

  private final String file;
  private final boolean streaming;
  private final BiConsumer<Value, Value> consumer;
  private final MeteredInput in;
  private final Supplier<Token> tokens;
  private final Map<String, Anchored> anchors = new HashMap<>();

  /** For each open list or mapping: the index or key that is being read, or null between keys. */
  private final List<@Nullable Object> path;

  // Of the file, or when streaming of the current object, with aliases expanded.
  private int values;
  private int characters;

  private int deepest;
  private int anchorsSeen;
  private long aliasedInFile;

  private TreeBuilder(
      Path file,
      boolean streaming,
      BiConsumer<Value, Value> consumer,
      MeteredInput in,
      List<@Nullable Object> path) {
    this.file = file.toString();
    this.streaming = streaming;
    this.consumer = consumer;
    this.in = in;
    this.path = path;
    tokens = isJson(file) ? Token.ofJson(in) : Token.ofYaml(in);
  }

  static void read(Path file, boolean streaming, BiConsumer<Value, Value> consumer) {
    List<@Nullable Object> path = new ArrayList<>();
    try (MeteredInput in = new MeteredInput(file)) {
      TreeBuilder tree = new TreeBuilder(file, streaming, consumer, in, path);
      for (Token next = tree.tokens.get(); next.kind() != Data.Kind.END; next = tree.tokens.get()) {
        tree.handOver(next, Value.absent());
      }
    } catch (IOException | JacksonException | YamlEngineException e) {
      String problem = Syntax.problem(isJson(file) ? "JSON" : "YAML", e);
      throw Value.error(file.toString(), Syntax.line(e), join(path), problem);
    }
  }

  private static boolean isJson(Path file) {
    return Ascii.toLowerCase(file.toString()).endsWith(".json");
  }

  private void handOver(Token first, Value enclosing) {
    if (streaming) {
      in.startObject();
      values = 0;
      characters = 0;
    }
    Data data = value(first, streaming);
    consumer.accept(new Value(file, join(path), data), enclosing);
  }

  /** Only the lists of a value that is {@code handedOver} may be streamed. */
  private Data value(Token first, boolean handedOver) {
    if (first.kind() == Data.Kind.ALIAS) {
      return alias(first);
    }
    // Kubernetes takes any tag, and in Berth's own files one would be silently ignored.
    if (!streaming && !first.tag().isEmpty() && !HARMLESS_TAG.matcher(first.tag()).matches()) {
      throw error(
          first.line(),
          "the tag " + first.tag() + " is not supported; remove it, or quote the value");
    }
    return first.anchor().isEmpty() ? content(first, handedOver) : anchored(first);
  }

  private Data content(Token first, boolean handedOver) {
    count(1, first.text().length(), first.line());
    return switch (first.kind()) {
      case LIST -> list(first.line(), handedOver && path.isEmpty() ? Value.absent() : null);
      case MAPPING -> mapping(first.line(), handedOver);
      default -> Data.leaf(first.kind(), first.line(), first.text());
    };
  }

  private Data anchored(Token first) {
    anchors.remove(first.anchor());
    anchorsSeen++;
    int valuesBefore = values;
    int charactersBefore = characters;
    int deepestBefore = deepest;
    deepest = path.size();
    Data data = content(first, false).holdingAnchor(true);
    anchors.put(
        first.anchor(),
        new Anchored(
            data, values - valuesBefore, characters - charactersBefore, deepest - path.size()));
    deepest = Math.max(deepest, deepestBefore);
    return data;
  }

  private Data alias(Token alias) {
    Anchored target = anchors.get(alias.text());
    if (target == null) {
      throw error(
          alias.line(),
          "*%1$s refers to nothing; a value marked &%1$s must end before it"
              .formatted(alias.text()));
    }
    descend(target.depth(), alias.line());
    count(target.values(), target.characters(), alias.line());
    aliasedInFile += target.values();
    if (aliasedInFile > in.total() + MAX_VALUES) {
      throw error(
          alias.line(), "aliases repeat over " + MAX_VALUES + " values; write the objects out");
    }
    return target.data().at(alias.line()).holdingAnchor(false);
  }

  /** With an {@code enclosing} value, the elements go to the consumer and the list stays empty. */
  private Data list(int line, @Nullable Value enclosing) {
    descend(1, line);
    int anchorsBefore = anchorsSeen;
    List<Data> items = new ArrayList<>();
    path.add(null);
    int index = 0;
    for (Token next = next(index); next.kind() != Data.Kind.END; next = next(++index)) {
      if (enclosing == null) {
        items.add(value(next, false));
      } else {
        handOver(next, enclosing);
      }
    }
    path.remove(path.size() - 1);
    return new Data(
        Data.Kind.LIST, line, "", List.copyOf(items), Map.of(), anchorsSeen > anchorsBefore);
  }

  private Data mapping(int line, boolean handedOver) {
    descend(1, line);
    int anchorsBefore = anchorsSeen;
    Map<String, Data> entries = new LinkedHashMap<>();
    path.add(null);
    for (Token next = next(null); next.kind() != Data.Kind.END; next = next(null)) {
      Data key = value(next, false);
      values--; // A key is no value.
      if (key.kind() == Data.Kind.LIST || key.kind() == Data.Kind.MAPPING) {
        throw error(key.line(), "a key is a list or a mapping; use plain text");
      }
      Token first = next(key.text());
      Data earlier = entries.get(key.text());
      if (earlier != null) {
        throw error(
            key.line(), "duplicate key, first given on line " + earlier.line() + "; keep one");
      }
      boolean streams =
          handedOver
              && key.text().equals("items")
              && first.kind() == Data.Kind.LIST
              && first.anchor().isEmpty();
      Data value =
          streams
              ? list(first.line(), new Value(file, "", Data.mapping(line, entries)))
              : value(first, false);
      entries.put(key.text(), value.at(key.line()));
    }
    path.remove(path.size() - 1);
    merge(entries);
    return Data.mapping(line, entries).holdingAnchor(anchorsSeen > anchorsBefore);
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

  /** Notes the place first, so that a syntax error names it. */
  private Token next(@Nullable Object indexOrKey) {
    path.set(path.size() - 1, indexOrKey);
    return tokens.get();
  }

  private void descend(int levels, int line) {
    deepest = Math.max(deepest, path.size() + levels);
    if (deepest > MAX_DEPTH) {
      throw Value.error(file, line, "", "is nested too deeply; " + limit(MAX_DEPTH + " levels"));
    }
  }

  private void count(int moreValues, int moreCharacters, int line) {
    values += moreValues;
    characters += moreCharacters;
    if (characters > MAX_CHARACTERS) {
      throw error(line, "there is too much text; " + limit(MAX_CHARACTERS + " characters"));
    }
    if (values > MAX_VALUES) {
      throw error(line, "there are too many values; " + limit(MAX_VALUES + " values"));
    }
  }

  private static String limit(String amount) {
    return "the limit is " + amount + ", with aliases expanded";
  }

  private InputException error(int line, String problem) {
    return Value.error(file, line, join(path), problem);
  }

  private static String join(List<@Nullable Object> path) {
    String text = "";
    for (Object step : path) {
      if (step != null) {
        text = step instanceof String key ? Value.join(text, key) : text + "[" + step + "]";
      }
    }
    return text;
  }
}
