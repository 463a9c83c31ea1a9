package dev.berth.testkit.internal.contract;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.NodeView;
import dev.berth.testkit.internal.oracle.NodeUsage;
import java.util.ArrayList;
import java.util.List;

/**
 * A node that fits a pod, as a plugin is asked about it.
 *
 * @param gpusByClaim cards for each claim, which have room for them all at once
 * @param candidates for each claim, the cards that have room for it alone
 */
record NodeProbe(String node, List<GpuSet> gpusByClaim, List<GpuSet> candidates) {
  static List<NodeProbe> all(Scheduler scheduler, Pod pod) {
    List<NodeProbe> probes = new ArrayList<>();
    for (NodeView node : scheduler.snapshot().nodes()) {
      if (scheduler.dryRun(pod, List.of(node.name())) instanceof Placed placed) {
        // The card of a MIG instance takes no ordinary claim, so add those that the pod got.
        List<GpuSet> given = placed.placement().gpusByClaim();
        List<GpuSet> candidates = new ArrayList<>();
        for (int i = 0; i < given.size(); i++) {
          candidates.add(
              GpuSet.ofBits(candidates(node, pod.gpuClaims().get(i)).bits() | given.get(i).bits()));
        }
        probes.add(new NodeProbe(node.name(), given, candidates));
      }
    }
    return probes;
  }

  private static GpuSet candidates(NodeView node, GpuClaim claim) {
    NodeUsage usage = new NodeUsage(node.node(), node.placements());
    return GpuSet.copyOf(
        node.node().gpus().stream()
            .filter(gpu -> usage.takes(gpu, List.of(claim)))
            .map(Gpu::index)
            .toList());
  }
}
