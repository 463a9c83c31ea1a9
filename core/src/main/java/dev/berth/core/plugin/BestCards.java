package dev.berth.core.plugin;

import dev.berth.core.model.GpuSet;
import java.util.function.IntToDoubleFunction;

/** Takes the best-rated cards of a set. */
final class BestCards {
  private BestCards() {}

  static GpuSet of(GpuSet candidates, int count, IntToDoubleFunction rating) {
    if (candidates.size() <= count) {
      return candidates;
    }
    long chosen = 0;
    for (int round = 0; round < count; round++) {
      int best = -1;
      double bestRating = 0;
      for (long rest = candidates.bits() & ~chosen; rest != 0; rest &= rest - 1) {
        int gpu = Long.numberOfTrailingZeros(rest);
        double value = rating.applyAsDouble(gpu);
        if (best < 0 || value > bestRating) {
          best = gpu;
          bestRating = value;
        }
      }
      chosen |= 1L << best;
    }
    return GpuSet.ofBits(chosen);
  }
}
