package dev.berth.testkit;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.NodeView;
import java.util.ArrayList;
import java.util.List;

/**
 * A node that fits a pod, as a plugin is asked about it.
 *
 * @param seats cards for each claim, which have room for them all at once
 * @param candidates for each claim, the cards that have room for it alone
 */
record Question(String node, List<GpuSet> seats, List<GpuSet> candidates) {
  static List<Question> all(Scheduler scheduler, Pod pod) {
    List<Question> questions = new ArrayList<>();
    for (NodeView node : scheduler.snapshot().nodes()) {
      if (scheduler.dryRun(pod, List.of(node.name())) instanceof Placed placed) {
        List<GpuSet> candidates =
            pod.gpuClaims().stream().map(claim -> candidates(node, claim)).toList();
        questions.add(new Question(node.name(), placed.placement().gpusByClaim(), candidates));
      }
    }
    return questions;
  }

  private static GpuSet candidates(NodeView node, GpuClaim claim) {
    Usage usage = new Usage(node.node(), node.placements());
    return GpuSet.copyOf(
        node.node().gpus().stream()
            .filter(gpu -> usage.takes(gpu, List.of(claim)))
            .map(Gpu::index)
            .toList());
  }
}
