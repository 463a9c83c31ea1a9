package dev.berth.scoring;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.SearchMode;

final class Fixtures {
  private Fixtures() {}

  static Node.Builder node(String name) {
    return Node.builder(name).cpu("64").memory("256Gi");
  }

  static Pod.Builder pod(String name) {
    return Pod.builder(name).cpu("1").memory("4Gi");
  }

  /** The default profile, with every decision checked against the plain scan. */
  static Scheduler cluster(Node.Builder... nodes) {
    Scheduler scheduler =
        Scheduler.builder()
            .profile(Scores.defaultProfile())
            .searchMode(SearchMode.SELF_CHECK)
            .build();
    for (Node.Builder node : nodes) {
      scheduler.putNode(node.build());
    }
    return scheduler;
  }

  static String place(Scheduler scheduler, Pod.Builder pod) {
    return ((Placed) scheduler.schedule(pod.build())).node();
  }

  /** Rates a node whether or not the pod fits it. */
  static double rate(Score score, Scheduler scheduler, Pod pod, String node) {
    ClusterView view = scheduler.snapshot();
    return score.prepare(pod, view).score(view.node(node).orElseThrow());
  }
}
