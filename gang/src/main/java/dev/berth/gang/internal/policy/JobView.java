package dev.berth.gang.internal.policy;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a policy may read of a job. */
public interface JobView {
  /** The gang as last submitted with new terms. Its members may have changed since. */
  Gang spec();

  int priority();

  /** Whether enough members run or have succeeded. */
  boolean minimumMet();

  /** The members that hold nothing. */
  List<Pod> pendingPods();

  /**
   * What counts as its usage but does not run, with its cost. A moving pod counts only at its
   * destination.
   */
  Map<Placement, Resources> leavingOrReserved();

  /** The least that its minimum still needs, or else one more extra. */
  Resources leastRequest();

  /** Whether it has started with its minimum. Unlike {@link #minimumMet}, no trial changes this. */
  boolean isRunning();

  /**
   * The card models that some unstarted member could run on. The empty name is that of cards
   * without one.
   */
  Set<String> cardModels();

  /**
   * Each model takes a multiple of this many thousandths of its cards, since a pod is not split.
   */
  long cardsGranule();
}
