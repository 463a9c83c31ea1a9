package dev.berth.queue;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the tree's usage, and works out what weights would give each queue. */
final class UsageReport {
  private record Row(
      String name,
      Resources guaranteed,
      Resources reclaimable,
      Resources max,
      Resources used,
      int waitingPods,
      double dominantShare,
      double fairShare)
      implements QueueUsage {}

  private final QueueTree tree;
  private final Map<QueueNode, Integer> waiting = new HashMap<>();
  private final Map<QueueNode, Handovers> handovers = new HashMap<>();
  private final Map<QueueNode, Double> fairShares = new HashMap<>();

  UsageReport(QueueTree tree, Collection<? extends JobView> jobs) {
    this.tree = tree;
    for (JobView job : jobs) {
      int pods = job.pendingPods().size();
      tree.leaf(job).path().forEach(level -> waiting.merge(level.queue(), pods, Integer::sum));
      Map<Placement, Resources> held = job.leavingOrReserved();
      if (!held.isEmpty()) {
        tree.leaf(job)
            .path()
            .forEach(
                level ->
                    handovers
                        .computeIfAbsent(level.queue(), unused -> new Handovers())
                        .addAll(held));
      }
    }
  }

  List<QueueUsage> rows() {
    divide(tree.refreshed(), 1);
    return Stream.concat(tree.named().values().stream(), Stream.of(tree.leaf("")))
        .map(this::row)
        .toList();
  }

  private void divide(QueueNode parent, double share) {
    List<QueueNode> active =
        parent.children().stream()
            .filter(child -> child.staying().pods() > 0 || waiting.getOrDefault(child, 0) > 0)
            .toList();
    double weights = active.stream().mapToDouble(child -> child.spec().weight()).sum();
    for (QueueNode child : active) {
      double part = share * child.spec().weight() / weights;
      fairShares.put(child, part);
      divide(child, part);
    }
  }

  private QueueUsage row(QueueNode queue) {
    return new Row(
        queue.name(),
        queue.spec().effectiveGuarantee(),
        queue.guaranteed(),
        queue.spec().max(),
        handovers
            .getOrDefault(queue, new Handovers())
            .countOnce(queue.used().toResources(), queue.spec().max()),
        waiting.getOrDefault(queue, 0),
        queue.dominantShare(),
        fairShares.getOrDefault(queue, 0.0));
  }
}
