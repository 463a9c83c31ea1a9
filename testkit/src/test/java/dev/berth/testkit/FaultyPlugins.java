package dev.berth.testkit;

import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Score;
import java.util.List;

/** Plugins that throw on pods whose label names a step. */
final class FaultyPlugins {
  static final String LABEL = "fault";
  static final List<String> STEPS = List.of("prepare", "node", "submit");

  private FaultyPlugins() {}

  private static boolean failsAt(String step, Pod pod) {
    return step.equals(pod.labels().get(LABEL));
  }

  private static boolean failIf(boolean fails) {
    if (fails) {
      throw new IllegalStateException("out of order");
    }
    return false;
  }

  /** Throws on nodes that hold two pods, so often in the middle of a gang or a plan. */
  static final class FaultyFilter implements Filter {
    @Override
    public NodeFilter prepare(Pod pod, ClusterView cluster) {
      failIf(failsAt("prepare", pod));
      return failsAt("node", pod)
          ? node -> !failIf(node.placements().size() == 2)
          : NodeFilter.skip();
    }

    @Override
    public boolean onSubmit(Pod pod, ClusterView cluster) {
      return failIf(failsAt("submit", pod));
    }
  }

  static final class FaultyScore implements Score {
    @Override
    public NodeScore prepare(Pod pod, ClusterView cluster) {
      failIf(
          failsAt("prepare", pod)
              || (failsAt("node", pod) && cluster.placements().size() % 5 == 2));
      return NodeScore.skip();
    }

    @Override
    public boolean onSubmit(Pod pod, ClusterView cluster) {
      return failIf(failsAt("submit", pod));
    }
  }
}
