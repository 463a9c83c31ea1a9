package dev.berth.queue;

import dev.berth.core.model.Resources;
import dev.berth.gang.internal.Job;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the tree's usage, and works out what weights would give each queue. */
final class UsageReport {
  private record Row(
      String name,
      Resources guaranteed,
      Resources max,
      Resources used,
      int waitingPods,
      double dominantShare,
      double fairShare)
      implements QueueUsage {}

  private final Tree tree;
  private final Map<Branch, Integer> waiting = new HashMap<>();
  private final Map<Branch, Double> fairShares = new HashMap<>();

  UsageReport(QueueRules rules) {
    tree = rules.tree();
    for (Job job : rules.office().jobs()) {
      int pods = job.pending(rules.office().ledger()).size();
      tree.leaf(job).path.forEach(level -> waiting.merge(level.queue(), pods, Integer::sum));
    }
  }

  List<QueueUsage> rows() {
    tree.refresh();
    divide(tree.root, 1);
    return Stream.concat(tree.named.values().stream(), Stream.of(tree.unnamed))
        .map(this::row)
        .toList();
  }

  private void divide(Branch parent, double share) {
    List<Branch> active =
        parent.children.stream()
            .filter(child -> child.staying.pods() > 0 || waiting.getOrDefault(child, 0) > 0)
            .toList();
    double weights = active.stream().mapToDouble(child -> child.spec.weight()).sum();
    for (Branch child : active) {
      double part = share * child.spec.weight() / weights;
      fairShares.put(child, part);
      divide(child, part);
    }
  }

  private QueueUsage row(Branch queue) {
    return new Row(
        queue.name,
        queue.guaranteed,
        queue.spec.max(),
        queue.used.toResources(),
        waiting.getOrDefault(queue, 0),
        queue.dominantShare,
        fairShares.getOrDefault(queue, 0.0));
  }
}
