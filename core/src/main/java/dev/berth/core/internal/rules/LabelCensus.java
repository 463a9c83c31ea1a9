package dev.berth.core.internal.rules;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;

/**
 * Counts the labels of placed pods by hash. A selector for a label that none has, such as a new
 * application's, then needs no scan of all pods.
 */
final class LabelCensus {
  private final IntCounts byHash = new IntCounts();

  void add(Pod pod, int change) {
    pod.labels().forEach((key, value) -> byHash.add(hash(key, value), change));
  }

  /** False if no placed pod can match. */
  boolean mayMatch(Selector selector) {
    for (Selector.Condition condition : selector.conditions()) {
      if (condition.operator() == Selector.Operator.IN
          && condition.values().stream().allMatch(v -> byHash.get(hash(condition.key(), v)) == 0)) {
        return false;
      }
    }
    return true;
  }

  private static int hash(String key, String value) {
    return Math.max(1, (key.hashCode() * 1_000_003 + value.hashCode()) & Integer.MAX_VALUE);
  }
}
