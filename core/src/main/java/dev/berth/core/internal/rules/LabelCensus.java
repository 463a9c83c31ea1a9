package dev.berth.core.internal.rules;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;

/**
 * Knows of most labels that no placed pod has them, so that the first pod of a new application need
 * not look at every other. It counts labels by hash, and so takes little memory.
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
