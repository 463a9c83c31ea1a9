package dev.berth.core.plugin;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import java.util.List;

/** Soft taints. */
final class TaintScore implements Score {
  private static final NodeScore INTOLERANT = new Tolerating(List.of());

  @Override
  public String name() {
    return "taintToleration";
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    if (cluster.softTaints().isEmpty()) {
      return NodeScore.skip();
    }
    for (Taint taint : cluster.softTaints()) {
      if (!pod.tolerates(taint)) {
        return pod.tolerations().isEmpty() ? INTOLERANT : new Tolerating(pod.tolerations());
      }
    }
    return NodeScore.skip();
  }

  private record Tolerating(List<Toleration> key) implements NodeScore {
    @Override
    public double score(NodeView node) {
      return points(node.node().taints());
    }

    @Override
    public double max(NodeRange nodes) {
      return points(nodes.taints());
    }

    private double points(List<Taint> taints) {
      if (taints.isEmpty()) {
        return 100;
      }
      int untolerated = 0;
      for (int i = 0; i < taints.size(); i++) {
        Taint taint = taints.get(i);
        if (taint.effect() == Taint.Effect.PREFER_NO_SCHEDULE && !tolerates(taint)) {
          untolerated++;
        }
      }
      return 100.0 / (1 + untolerated);
    }

    private boolean tolerates(Taint taint) {
      for (int i = 0; i < key.size(); i++) {
        if (key.get(i).tolerates(taint)) {
          return true;
        }
      }
      return false;
    }

    @Override
    public Reads reads() {
      return Reads.NODE_SPEC;
    }
  }
}
