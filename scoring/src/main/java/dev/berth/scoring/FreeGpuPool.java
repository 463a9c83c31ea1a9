package dev.berth.scoring;

import dev.berth.core.model.Gpu;
import java.util.Arrays;

/** A node's free room on cards of one kind. */
final class FreeGpuPool {
  /** One of the cards. Its index means nothing. */
  final Gpu card;

  final long cpu;
  final long memory;
  final int idle;

  /** The thousandths left on each card that is partly used, in ascending order. */
  final int[] leftovers;

  FreeGpuPool(Gpu card, long cpu, long memory, int idle, int[] leftovers) {
    this.card = card;
    this.cpu = cpu;
    this.memory = memory;
    this.idle = idle;
    this.leftovers = leftovers;
    if (leftovers.length > 1) {
      Arrays.sort(leftovers);
    }
  }

  /** The thousandths left on all cards. */
  int room() {
    int sum = idle * Gpu.WHOLE;
    for (int left : leftovers) {
      sum += left;
    }
    return sum;
  }

  /** Returns how many claims of {@code size} thousandths on each of {@code cards} cards fit. */
  int slots(int size, int cards) {
    int slots = idle;
    int usable = idle;
    if (size < Gpu.WHOLE) {
      slots *= Gpu.WHOLE / size;
      for (int i = leftovers.length - 1; i >= 0 && leftovers[i] >= size; i--) {
        slots += leftovers[i] / size;
        usable++;
      }
    }
    return cards == 1 ? slots : usable < cards ? 0 : slots / cards;
  }

  /**
   * Returns how many pods the cpu and memory would serve, up to {@code slots}. Fractions count, so
   * that every bit of cpu has a price, but less than one pod is none.
   */
  double pods(int slots, double podsByCpu, double podsByMemory) {
    // The half keeps an exact fit from rounding down to less than one.
    double byCpu = ((double) cpu + 0.5) * podsByCpu;
    double byMemory = ((double) memory + 0.5) * podsByMemory;
    double served = byCpu < byMemory ? byCpu : byMemory;
    return served < 1 ? 0 : served < slots ? served : slots;
  }
}
