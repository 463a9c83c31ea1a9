package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.model.Selector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the entries whose selector may match some labels, without trying each one. */
public final class SelectorIndex<T> {
  /** By key and then by value. Selectors use few keys, whereas pods have many. */
  private final Map<String, Map<String, List<T>>> byLabel = new HashMap<>();

  private final List<T> unindexed = new ArrayList<>();

  public void add(Selector selector, T entry) {
    Selector.Condition condition = oneOf(selector);
    if (condition == null) {
      unindexed.add(entry);
      return;
    }
    Map<String, List<T>> byValue = byLabel.computeIfAbsent(condition.key(), key -> new HashMap<>());
    condition
        .values()
        .forEach(value -> byValue.computeIfAbsent(value, unused -> new ArrayList<>(2)).add(entry));
  }

  public void remove(Selector selector, T entry) {
    Selector.Condition condition = oneOf(selector);
    if (condition == null) {
      unindexed.remove(entry);
      return;
    }
    Map<String, List<T>> byValue = requireNonNull(byLabel.get(condition.key()));
    for (String value : condition.values()) {
      List<T> entries = requireNonNull(byValue.get(value));
      entries.remove(entry);
      if (entries.isEmpty()) {
        byValue.remove(value);
      }
    }
    if (byValue.isEmpty()) {
      byLabel.remove(condition.key());
    }
  }

  /** Offers each candidate once. */
  public void forEachCandidate(Map<String, String> labels, Consumer<T> action) {
    unindexed.forEach(action);
    for (String key : byLabel.size() < labels.size() ? byLabel.keySet() : labels.keySet()) {
      Map<String, List<T>> byValue = byLabel.get(key);
      List<T> entries = byValue == null ? null : byValue.get(labels.get(key));
      if (entries != null) {
        entries.forEach(action);
      }
    }
  }

  /** Returns a condition of whose values every match has exactly one, or null. */
  private static Selector.@Nullable Condition oneOf(Selector selector) {
    return Iterables.find(
        selector.conditions(), condition -> condition.operator() == Selector.Operator.IN, null);
  }
}
