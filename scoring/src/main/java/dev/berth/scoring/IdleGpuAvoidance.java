package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeRange;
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
  public boolean ratesFill() {
    return true;
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    if (!pod.gpuClaims().isEmpty()) {
      return NodeScore.skip();
    }
    long cpu = pod.requests().get(Resource.CPU);
    long memory = pod.requests().get(Resource.MEMORY);
    return new LocalScore() {
      @Override
      public double score(NodeView node) {
        return points(node, cpu, memory);
      }

      @Override
      public double max(NodeRange nodes) {
        return maxPoints(nodes, cpu, memory);
      }
    };
  }

  static double points(NodeView node, long cpu, long memory) {
    int idle = node.idleGpus().size();
    return idle == 0
        ? 100
        : points(idle, FreeFraction.scarcest(node, cpu, memory) * node.healthyGpus().size());
  }

  static double maxPoints(NodeRange nodes, long cpu, long memory) {
    int idle = nodes.idleGpus();
    return idle == 0
        ? 100
        : points(idle, FreeFraction.maxScarcest(nodes, cpu, memory) * nodes.healthyGpus());
  }

  private static double points(int idle, double supplied) {
    return supplied >= idle ? 40 + 40.0 / idle : 40 * supplied / idle;
  }
}
