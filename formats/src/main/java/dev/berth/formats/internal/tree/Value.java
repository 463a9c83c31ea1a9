package dev.berth.formats.internal.tree;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.text.Spelling;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.text.Durations;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * A value of a document, with its file, line and key path. Scalars stay as typed until a reader
 * says what it wants. A key that is missing or null gives an absent value, which reads as an empty
 * list or mapping and is an error as a scalar. Every error is an {@link InputException}.
 */
public final class Value {
  private static final int MAX_NAME = 253;
  private static final int MAX_SHOWN = 80;
  private static final int MAX_MESSAGE = 600;
  private static final CharMatcher CONTROL = CharMatcher.javaIsoControl();

  private final String file;
  private final String path;
  private final Data data;

  Value(String file, String path, Data data) {
    this.file = file;
    this.path = path;
    this.data = data;
  }

  /** Returns a value that no file states. */
  public static Value absent() {
    return new Value("", "", Data.leaf(Data.Kind.MISSING, 0, ""));
  }

  public String file() {
    return file;
  }

  public int line() {
    return data.line();
  }

  /** Such as {@code steps[2].submit.name}; empty for the document itself. */
  public String path() {
    return path;
  }

  public boolean present() {
    return data.kind() != Data.Kind.MISSING && data.kind() != Data.Kind.NULL;
  }

  public boolean isScalar() {
    return data.kind() == Data.Kind.SCALAR;
  }

  public boolean isList() {
    return data.kind() == Data.Kind.LIST;
  }

  public boolean isMapping() {
    return data.kind() == Data.Kind.MAPPING;
  }

  /** Whether it, or a value written inside it, is marked with a YAML anchor. */
  public boolean holdsAnchor() {
    return data.holdsAnchor();
  }

  /** Reads the path of a file that exists, which starts from the folder of this value's file. */
  public Path siblingFile() {
    Path sibling = checked(() -> Path.of(file).resolveSibling(text()));
    if (Files.notExists(sibling)) {
      throw error("no such file \"" + sibling + "\"; give a path from this file's folder");
    }
    return sibling;
  }

  /** Returns this value, which must be present. */
  public Value required() {
    if (!present()) {
      throw error(
          data.kind() == Data.Kind.MISSING ? "is missing; add it" : "has no value; give it one");
    }
    return this;
  }

  public void ifPresent(Consumer<Value> action) {
    if (present()) {
      action.accept(this);
    }
  }

  /** Returns a mapping's value for a key. A missing one stands at the mapping's line. */
  public Value get(String key) {
    Data found = as(Data.Kind.MAPPING).entries().get(key);
    return new Value(
        file, join(path, key), found != null ? found : Data.leaf(Data.Kind.MISSING, line(), ""));
  }

  /** Returns a mapping of this value alone, for a list whose entries have a short form. */
  public Value under(String key) {
    return new Value(file, path, Data.mapping(line(), Map.of(key, data)));
  }

  /** A mapping's keys, in the file's order. */
  public Set<String> keys() {
    return as(Data.Kind.MAPPING).entries().keySet();
  }

  /** Returns this mapping, which must have no other keys. */
  public Value only(String... known) {
    return only(List.of(known));
  }

  public Value only(List<String> known) {
    for (String key : keys()) {
      if (!known.contains(key)) {
        throw unknownKey(key, known);
      }
    }
    return this;
  }

  public InputException unknownKey(String key, List<String> known) {
    return get(key).error("unknown key " + quote(key) + "; " + Spelling.remedy(key, known));
  }

  public List<Value> items() {
    List<Data> items = as(Data.Kind.LIST).items();
    return IntStream.range(0, items.size())
        .mapToObj(i -> new Value(file, path + "[" + i + "]", items.get(i)))
        .toList();
  }

  /** The scalar as it was typed, without quotes. */
  public String text() {
    return required().as(Data.Kind.SCALAR).text();
  }

  public String textOr(String absent) {
    return present() ? text() : absent;
  }

  public List<String> texts() {
    return items().stream().map(Value::text).toList();
  }

  /** A mapping of scalars, such as labels. A key with nothing after it has empty text. */
  public Map<String, String> textByKey() {
    Map<String, String> texts = new LinkedHashMap<>();
    for (String key : keys()) {
      Value value = get(key);
      if (!value.present() && !value.data.text().isEmpty()) {
        throw value.error(value.data.text() + " means no value; put it in quotes to mean the text");
      }
      texts.put(key, value.textOr(""));
    }
    return texts;
  }

  /** Text that is fit to name something. */
  public String name() {
    String name = text();
    if (name.isBlank() || name.length() > MAX_NAME || CONTROL.matchesAnyOf(name)) {
      throw error(quote(name) + " is not a name; use 1 to " + MAX_NAME + " printable characters");
    }
    return name;
  }

  /** A decimal whole number within these bounds, which are inclusive. */
  public int integer(int min, int max) {
    String text = text().strip();
    // To some YAML readers 010 is eight, to others ten.
    if (text.matches("[+-]?0\\d+")) {
      throw error("is " + quote(text) + ", which could be octal; drop the leading zero");
    }
    Integer number = Ints.tryParse(text.replaceFirst("^\\+", "").replaceFirst("\\.0+$", ""));
    if (number == null || number < min || number > max) {
      throw error("is " + quote(text) + "; use a whole number from " + min + " to " + max);
    }
    return number;
  }

  public int integerOr(int absent, int min, int max) {
    return present() ? integer(min, max) : absent;
  }

  public boolean flagOr(boolean absent) {
    return switch (Ascii.toLowerCase(textOr(String.valueOf(absent)))) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw error("is " + quote(text()) + "; use true or false");
    };
  }

  public Duration duration() {
    return durationOr("");
  }

  /** Returns nothing for the word {@code never}, in any letter case. */
  public Optional<Duration> durationOrNever() {
    return Ascii.equalsIgnoreCase(text().strip(), "never")
        ? Optional.empty()
        : Optional.of(durationOr(", or never"));
  }

  private Duration durationOr(String alternative) {
    String remedy =
        "; use a time with its unit, such as 90s, 10m, 1h30m or 2d, up to 100 years" + alternative;
    return Durations.parse(text().strip())
        .orElseThrow(() -> error("is " + quote(text().strip()) + remedy));
  }

  /** Returns what this word stands for among the choices. */
  public <T> T choice(String what, Map<String, T> choices) {
    T chosen = choices.get(text());
    if (chosen == null) {
      String remedy = Spelling.remedy(text(), choices.keySet());
      throw error("unknown " + what + " " + quote(text()) + "; " + remedy);
    }
    return chosen;
  }

  /** Builds a model, and reports its {@link IllegalArgumentException} at this value. */
  public <T> T checked(Supplier<T> model) {
    try {
      return model.get();
    } catch (IllegalArgumentException e) {
      throw error(String.valueOf(e.getMessage()));
    }
  }

  public InputException error(String problem) {
    return error(file, line(), path, problem);
  }

  /** Keeps the message to one short line, whatever the file holds. */
  static InputException error(String file, int line, String path, String problem) {
    return new InputException(file, line, oneLine(path), oneLine(problem));
  }

  static String join(String path, String key) {
    String shown = Ascii.truncate(key, MAX_SHOWN, "...");
    return path.isEmpty() ? shown : path + "." + shown;
  }

  private static String oneLine(String text) {
    return CONTROL.replaceFrom(Ascii.truncate(text, MAX_MESSAGE, "..."), ' ');
  }

  private static String quote(String text) {
    return '"' + Ascii.truncate(text, MAX_SHOWN, "...") + '"';
  }

  private Data as(Data.Kind wanted) {
    if (present() && data.kind() != wanted) {
      String found = isScalar() ? quote(data.text()) : describe(data.kind());
      throw error("expected " + describe(wanted) + ", but found " + found);
    }
    return data;
  }

  private static String describe(Data.Kind kind) {
    return switch (kind) {
      case MAPPING -> "a mapping (key: value)";
      case LIST -> "a list";
      default -> "a single value";
    };
  }
}
