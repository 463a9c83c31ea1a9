package dev.berth.core.internal.evaluation;

import dev.berth.core.decision.ScorePart;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.WeightedScore;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A prepared score with its weight. It turns points into exact integers and checks their range. */
final class PreparedScore {
  /** Integer steps to one point. With the limit on weights, totals stay below 2^47. */
  private static final double STEPS = 10_000_000;

  final Score plugin;
  final int weight;
  private final NodeScore score;

  /** Set where the score rates cards and the pod claims some. */
  final @Nullable GpuScore gpuScore;

  private final Pod pod;
  private final double max;

  PreparedScore(WeightedScore weighted, NodeScore score, Pod pod) {
    this.plugin = weighted.score();
    this.weight = weighted.weight();
    this.score = score;
    this.pod = pod;
    this.gpuScore = !pod.gpuClaims().isEmpty() && score instanceof GpuScore cards ? cards : null;
    this.max = score.max();
    if (!(max >= 0 && max <= 100)) {
      throw new IllegalArgumentException("max is " + max + "; return 0 to 100");
    }
  }

  long weightedMax() {
    return steps(max) * weight;
  }

  long weightedMax(NodeRange nodes) {
    try {
      double points = score.max(nodes);
      if (!(points >= 0)) {
        throw new IllegalArgumentException("max of a range is " + points + "; return 0 or more");
      }
      return steps(points < max ? points : max) * weight;
    } catch (Throwable e) {
      throw PluginFailures.of(plugin.name(), pod.name(), e);
    }
  }

  /** Returns the unweighted score in {@link #STEPS}. Only a card score reads {@code gpus}. */
  long rate(NodeState node, List<GpuSet> gpus) {
    try {
      if (gpuScore == null) {
        return checked(score.score(node), node);
      }
      long sum = 0;
      for (int i = 0; i < gpus.size(); i++) {
        sum += checked(gpuScore.score(node, pod.gpuClaims().get(i), gpus.get(i)), node);
      }
      return sum / gpus.size();
    } catch (Throwable e) {
      throw PluginFailures.of(plugin.name(), pod.name(), e);
    }
  }

  ScorePart part(NodeState node, List<GpuSet> gpus) {
    return new ScorePart(plugin.name(), (double) rate(node, gpus) / STEPS, weight);
  }

  private long checked(double points, NodeState node) {
    if (!(points >= 0 && points <= max)) {
      throw new IllegalArgumentException(
          "node \"%s\" scored %s; return 0 to %s".formatted(node.name(), points, max));
    }
    return steps(points);
  }

  private static long steps(double points) {
    return (long) (points * STEPS + 0.5);
  }
}
