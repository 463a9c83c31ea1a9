package dev.berth.core.plugin;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A preference for domains with many pods, or with {@code anti} for those with few.
 *
 * @param label if given, a node without it gets no points
 */
record DomainTerm(
    DomainCounts counts, long weight, boolean anti, int fewest, int most, @Nullable String label) {
  /** Sums integers, so that the order of the terms cannot matter. */
  static NodeScore sumOf(List<DomainTerm> list) {
    DomainTerm[] terms = list.toArray(new DomainTerm[0]);
    long sumOfRanges = 0;
    for (DomainTerm term : terms) {
      sumOfRanges += term.weight * (term.most - term.fewest);
    }
    double range = (double) sumOfRanges;
    return node -> {
      long points = 0;
      for (DomainTerm term : terms) {
        points += term.points(node);
      }
      return 100 * ((double) points / range);
    };
  }

  private long points(NodeView node) {
    int pods = counts.at(node);
    boolean unlabelled = pods == 0 && label != null && node.label(label) == null;
    return unlabelled ? 0 : weight * (anti ? most - Math.max(fewest, pods) : pods);
  }
}
