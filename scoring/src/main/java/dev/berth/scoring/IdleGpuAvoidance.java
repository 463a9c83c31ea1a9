package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;

/** Keeps pods that claim no cards away from the cpu and memory that idle cards will need. */
final class IdleGpuAvoidance implements Score {
  @Override
  public String name() {
    return "idleGpuAvoidance";
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    if (!pod.gpuClaims().isEmpty()) {
      return NodeScore.skip();
    }
    long cpu = pod.requests().get(Resource.CPU);
    long memory = pod.requests().get(Resource.MEMORY);
    return (LocalScore) node -> points(node, cpu, memory);
  }

  static double points(NodeView node, long cpu, long memory) {
    int idle = node.idleGpus().size();
    if (idle == 0) {
      return 100;
    }
    double supplied = Room.scarcest(node, cpu, memory) * node.healthyGpus().size();
    return supplied >= idle ? 40 + 40.0 / idle : 40 * supplied / idle;
  }
}
