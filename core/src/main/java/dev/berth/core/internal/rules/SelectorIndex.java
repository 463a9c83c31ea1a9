package dev.berth.core.internal.rules;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.berth.core.model.Selector;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Finds the entries whose selector may match some labels, without trying each one. */
final class SelectorIndex<T> {
  private final SetMultimap<Map.Entry<String, String>, T> byLabel = LinkedHashMultimap.create();
  private final Set<T> unindexed = new LinkedHashSet<>();

  void add(Selector selector, T entry) {
    List<Map.Entry<String, String>> labels = oneOf(selector);
    labels.forEach(label -> byLabel.put(label, entry));
    if (labels.isEmpty()) {
      unindexed.add(entry);
    }
  }

  void remove(Selector selector, T entry) {
    oneOf(selector).forEach(label -> byLabel.remove(label, entry));
    unindexed.remove(entry);
  }

  /** Offers each candidate once. */
  void forEachCandidate(Map<String, String> labels, Consumer<T> action) {
    unindexed.forEach(action);
    for (Map.Entry<String, String> label : labels.entrySet()) {
      if (byLabel.containsKey(label)) {
        byLabel.get(label).forEach(action);
      }
    }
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
