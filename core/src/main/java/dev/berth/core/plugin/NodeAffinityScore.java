package dev.berth.core.plugin;

import dev.berth.core.model.NodePreference;
import dev.berth.core.model.Pod;
import java.util.List;

/** Preferred node affinity. */
final class NodeAffinityScore implements Score {
  @Override
  public String name() {
    return "nodeAffinity";
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    return pod.nodePreferences().isEmpty() ? NodeScore.skip() : new Matching(pod.nodePreferences());
  }

  private record Matching(List<NodePreference> key) implements NodeScore {
    @Override
    public double score(NodeView node) {
      double matched = 0;
      double total = 0;
      for (int i = 0; i < key.size(); i++) {
        NodePreference preference = key.get(i);
        total += preference.weight();
        matched += preference.selector().matches(node.node()) ? preference.weight() : 0;
      }
      return 100 * matched / total;
    }

    @Override
    public Reads reads() {
      return Reads.NODE_SPEC;
    }
  }
}
