package dev.berth.gang.internal.storage;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The syntax of stored text: {@code key=value;key=(key=value)}, with values URL-encoded. A key may
 * repeat. Reading a field removes it, so that whatever is left over can be refused.
 */
final class Fields {
  private static final int MAX_DEPTH = 8;

  private final ListMultimap<String, Object> values = LinkedListMultimap.create();
  private final List<Fields> groupsRead = new ArrayList<>();

  /** A null value is left out. */
  Fields put(String key, @Nullable Object value) {
    if (value != null) {
      values.put(key, value instanceof Fields ? value : value.toString());
    }
    return this;
  }

  /** Leaves out the usual value. */
  Fields put(String key, Object value, Object usual) {
    return value.equals(usual) ? this : put(key, value);
  }

  Fields putAll(String key, Collection<?> all) {
    all.forEach(value -> put(key, value));
    return this;
  }

  Fields putMap(String key, Map<?, ?> map) {
    Fields group = new Fields();
    map.forEach((name, value) -> group.put(name.toString(), value));
    return map.isEmpty() ? this : put(key, group);
  }

  String encode() {
    StringJoiner text = new StringJoiner(";");
    values
        .entries()
        .forEach(
            field ->
                text.add(
                    escape(field.getKey())
                        + "="
                        + (field.getValue() instanceof Fields group
                            ? "(" + group.encode() + ")"
                            : escape((String) field.getValue()))));
    return text.toString();
  }

  static String escape(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  static Fields parse(String text) {
    Deque<Fields> open = new ArrayDeque<>(List.of(new Fields()));
    for (int at = 0; at < text.length(); ) {
      if (text.charAt(at) == ')') {
        checkArgument(open.size() > 1, "a bracket is closed twice");
        open.pop();
        at++;
      } else if (text.charAt(at) == ';') {
        at++;
      } else {
        at = readField(text, at, open);
      }
    }
    checkArgument(open.size() == 1, "it is cut short");
    return open.element();
  }

  /** Returns where the next field begins. */
  private static int readField(String text, int from, Deque<Fields> open) {
    int equals = text.indexOf('=', from);
    checkArgument(equals > 0, "it is cut short");
    String key = URLDecoder.decode(text.substring(from, equals), UTF_8);
    if (text.startsWith("(", equals + 1)) {
      checkArgument(open.size() < MAX_DEPTH, "it nests over %s deep", MAX_DEPTH);
      Fields group = new Fields();
      open.element().put(key, group);
      open.push(group);
      return equals + 2;
    }
    int end = CharMatcher.anyOf(";)").indexIn(text, equals);
    checkArgument(end > 0, "it is cut short");
    open.element().put(key, URLDecoder.decode(text.substring(equals + 1, end), UTF_8));
    return end;
  }

  List<String> all(String key) {
    return take(key, String.class);
  }

  Optional<String> optional(String key) {
    return atMostOne(key, all(key));
  }

  String text(String key) {
    return optional(key).orElseThrow(() -> new IllegalArgumentException("it has no " + key));
  }

  int number(String key, int usual) {
    return optional(key).map(Integer::valueOf).orElse(usual);
  }

  long wide(String key) {
    return optional(key).map(Long::valueOf).orElse(0L);
  }

  /** Zero if it is absent. */
  double amount(String key) {
    double value = optional(key).map(Double::valueOf).orElse(0.0);
    checkArgument(value >= 0 && Double.isFinite(value), "%s is %s", key, value);
    return value;
  }

  boolean flag(String key, boolean usual) {
    String text = optional(key).orElse(String.valueOf(usual));
    checkArgument(text.equals("true") || text.equals("false"), "%s is %s", key, text);
    return text.equals("true");
  }

  @Nullable Instant time(String key) {
    return optional(key).map(Instant::parse).orElse(null);
  }

  List<Fields> groups(String key) {
    List<Fields> groups = take(key, Fields.class);
    groupsRead.addAll(groups);
    return groups;
  }

  Optional<Fields> group(String key) {
    return atMostOne(key, groups(key));
  }

  Map<String, String> map(String key) {
    Map<String, String> map = new LinkedHashMap<>();
    group(key)
        .ifPresent(
            group ->
                List.copyOf(group.values.keySet())
                    .forEach(name -> map.put(name, group.text(name))));
    return map;
  }

  /** Throws if a field has not been read, here or in a group. */
  void checkAllRead() {
    checkArgument(values.isEmpty(), "this release does not know %s", values.keySet());
    groupsRead.forEach(Fields::checkAllRead);
  }

  private <T> List<T> take(String key, Class<T> type) {
    List<Object> found = values.removeAll(key);
    checkArgument(found.stream().allMatch(type::isInstance), "%s has the wrong form", key);
    return found.stream().map(type::cast).toList();
  }

  private static <T> Optional<T> atMostOne(String key, List<T> found) {
    checkArgument(found.size() < 2, "it has %s twice", key);
    return found.stream().findFirst();
  }
}
