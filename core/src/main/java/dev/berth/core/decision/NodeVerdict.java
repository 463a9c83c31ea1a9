package dev.berth.core.decision;

import dev.berth.core.model.GpuSet;
import java.util.List;

/**
 * What one node would be for a pod.
 *
 * @param reasons why the pod does not fit; empty if it does
 * @param gpus the cards it would get
 * @param scores the part of each score that applies to the pod; empty if it does not fit
 */
public record NodeVerdict(String node, List<Reason> reasons, GpuSet gpus, List<ScorePart> scores) {
  public NodeVerdict {
    reasons = List.copyOf(reasons);
    scores = List.copyOf(scores);
  }

  public boolean fits() {
    return reasons.isEmpty();
  }

  /** The weighted sum of the scores. The highest wins. */
  public double total() {
    return scores.stream().mapToDouble(ScorePart::weighted).sum();
  }
}
