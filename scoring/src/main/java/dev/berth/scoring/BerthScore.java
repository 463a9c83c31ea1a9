package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;
import java.util.List;

/** Puts a pod where it takes least from what the node is worth to the pods seen so far. */
final class BerthScore implements Score {
  private final History history = new History();
  private Prices prices = new Prices(List.of(), List.of());

  @Override
  public String name() {
    return "berth";
  }

  @Override
  public boolean onSubmit(Pod pod, ClusterView cluster) {
    if (!history.add(pod)) {
      return false;
    }
    List<NodeView> nodes = cluster.nodes();
    prices = new Prices(history.study(nodes.size()), nodes.stream().map(Vacancy::of).toList());
    return true;
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    Prices now = prices;
    return new ChangeScore(pod) {
      @Override
      double rate(Vacancy before, Vacancy after) {
        double cost = (now.worth(before) - now.worth(after) + before.totalRoom() / 8000.0) / 4000;
        return 50 - 50 * cost / (1 + Math.abs(cost));
      }
    };
  }
}
