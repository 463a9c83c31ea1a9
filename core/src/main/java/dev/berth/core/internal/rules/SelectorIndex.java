package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Selector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Finds the entries whose selector may match some labels, without trying each one. */
public final class SelectorIndex<T> {
  private final Map<Map.Entry<String, String>, List<T>> byLabel = new HashMap<>();
  private final List<T> unindexed = new ArrayList<>();

  public void add(Selector selector, T entry) {
    List<Map.Entry<String, String>> labels = oneOf(selector);
    labels.forEach(label -> byLabel.computeIfAbsent(label, key -> new ArrayList<>(2)).add(entry));
    if (labels.isEmpty()) {
      unindexed.add(entry);
    }
  }

  public void remove(Selector selector, T entry) {
    List<Map.Entry<String, String>> labels = oneOf(selector);
    for (Map.Entry<String, String> label : labels) {
      List<T> entries = requireNonNull(byLabel.get(label));
      entries.remove(entry);
      if (entries.isEmpty()) {
        byLabel.remove(label);
      }
    }
    if (labels.isEmpty()) {
      unindexed.remove(entry);
    }
  }

  /** Offers each candidate once. */
  public void forEachCandidate(Map<String, String> labels, Consumer<T> action) {
    unindexed.forEach(action);
    labels.forEach(
        (key, value) -> {
          List<T> entries = byLabel.get(Map.entry(key, value));
          if (entries != null) {
            entries.forEach(action);
          }
        });
  }

  /** Returns labels of which every match has exactly one, or none if there are no such labels. */
  private static List<Map.Entry<String, String>> oneOf(Selector selector) {
    for (Selector.Condition condition : selector.conditions()) {
      if (condition.operator() == Selector.Operator.IN) {
        return condition.values().stream().map(v -> Map.entry(condition.key(), v)).toList();
      }
    }
    return List.of();
  }
}
