package dev.berth.core.decision;

import dev.berth.core.model.GpuSet;
import java.util.List;

/** What one node would be for a pod. Berth implements this; users only read it. */
public interface NodeVerdict {
  /** The node's name. */
  String node();

  /** Why the pod does not fit; empty if it does. */
  List<Reason> reasons();

  /** The cards that it would get. */
  GpuSet gpus();

  /** The part of each score that applies to the pod; empty if it does not fit. */
  List<ScorePart> scores();

  default boolean fits() {
    return reasons().isEmpty();
  }

  /** The weighted sum of the scores. The highest wins. */
  default double total() {
    return scores().stream().mapToDouble(ScorePart::weighted).sum();
  }
}
