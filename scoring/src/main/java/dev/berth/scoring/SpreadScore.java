package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Spread;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;
import java.util.ArrayList;
import java.util.List;

/** Topology spread constraints that are not required. */
final class SpreadScore implements Score {
  @Override
  public String name() {
    return "topologySpread";
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    if (pod.spreads().isEmpty()) {
      return NodeScore.skip();
    }
    List<Constraint> soft = new ArrayList<>();
    for (Spread spread : pod.spreads()) {
      if (!spread.required()) {
        DomainCounts counts = cluster.count(pod, spread);
        if (counts.domains() > 0) {
          soft.add(new Constraint(spread.topologyKey(), counts, counts.min(), counts.max() + 1));
        }
      }
    }
    return soft.isEmpty() ? NodeScore.skip() : sumOf(soft.toArray(new Constraint[0]));
  }

  private static NodeScore sumOf(Constraint[] constraints) {
    long sumOfRanges = 0;
    for (Constraint constraint : constraints) {
      sumOfRanges += constraint.worst() - constraint.fewest();
    }
    double range = (double) sumOfRanges;
    return node -> {
      long merit = 0;
      for (Constraint constraint : constraints) {
        merit += constraint.merit(node);
      }
      return 100 * ((double) merit / range);
    };
  }

  /** A node without the label counts as {@code worst}, one more than the fullest domain. */
  private record Constraint(String label, DomainCounts counts, int fewest, int worst) {
    int merit(NodeView node) {
      int pods = counts.at(node);
      return pods == 0 && node.label(label) == null ? 0 : worst - Math.max(fewest, pods);
    }
  }
}
