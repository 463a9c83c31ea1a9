package dev.berth.gang.internal.preemption;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.EvictionCost;

/** The default price of a victim, in card-seconds. A gang costs at least the sum of its pods. */
final class WorkLost {
  /** The wait for room grows with a gang's size, and all its cards do nothing meanwhile. */
  private static final double RESTART_SECONDS_PER_CARD = 1800;

  /**
   * Every gang that stops waits again, however small. Without this, many small ones go too readily.
   */
  static final long PER_GANG = 4 * 3600;

  private static final double MILLICPUS_PER_CARD = 16_000;

  private WorkLost() {}

  /** A pod's size in cards, from thousandths of cards and of cpus. */
  static double size(long gpu, long cpu) {
    return gpu > 0 ? (double) gpu / Gpu.WHOLE : (double) cpu / MILLICPUS_PER_CARD;
  }

  static long of(EvictionCost.Candidate victim) {
    double cards = 0;
    for (Placement pod : victim.placements()) {
      cards += size(pod.gpuCost(), pod.pod().requests().get(Resource.CPU));
    }
    return Math.round(of(cards, victim.unsavedTime().toSeconds()))
        + (victim.wholeGang() ? PER_GANG : 0);
  }

  /** At most one pod's part of what its whole gang loses. */
  static long shareOf(double cards, long gangGpu, long gangPods, long unsavedSeconds) {
    double gangCards = Math.max(cards, (double) gangGpu / Gpu.WHOLE);
    return (long) (cards * ((double) unsavedSeconds + gangCards * RESTART_SECONDS_PER_CARD))
        + (gangPods == 1 ? PER_GANG : PER_GANG / gangPods);
  }

  private static double of(double cards, long unsavedSeconds) {
    return cards * ((double) unsavedSeconds + cards * RESTART_SECONDS_PER_CARD);
  }
}
