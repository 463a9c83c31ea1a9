package dev.berth.gang.model;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;

/** See {@link EvictionCost#workLost}. */
enum WorkLost implements EvictionCost {
  INSTANCE;

  /** The wait for room grows with a gang's size, and all its cards do nothing meanwhile. */
  private static final double RESTART_SECONDS_PER_CARD = 1800;

  private static final double MILLICPUS_PER_CARD = 16_000;

  @Override
  public long of(Candidate victim) {
    double cards = 0;
    for (Placement pod : victim.placements()) {
      cards +=
          pod.gpuCost() > 0
              ? (double) pod.gpuCost() / Gpu.WHOLE
              : (double) pod.pod().requests().get(Resource.CPU) / MILLICPUS_PER_CARD;
    }
    return Math.round(
        cards * ((double) victim.unsavedTime().toSeconds() + cards * RESTART_SECONDS_PER_CARD));
  }
}
