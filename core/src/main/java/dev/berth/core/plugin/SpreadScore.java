package dev.berth.core.plugin;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Spread;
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
    List<DomainTerm> soft = new ArrayList<>();
    for (Spread spread : pod.spreads()) {
      if (!spread.required()) {
        DomainCounts counts = cluster.count(pod, spread);
        if (counts.domains() > 0) {
          // One above the maximum, so that the fullest domain still beats a node without the label.
          soft.add(
              new DomainTerm(
                  counts, 1, true, counts.min(), counts.max() + 1, spread.topologyKey()));
        }
      }
    }
    return soft.isEmpty() ? NodeScore.skip() : DomainTerm.sumOf(soft);
  }
}
