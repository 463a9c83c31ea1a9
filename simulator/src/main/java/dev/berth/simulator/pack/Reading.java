package dev.berth.simulator.pack;

/** The allocation ratio at one level of arrived demand. All values are percentages of capacity. */
final class Reading {
  private final int level;
  private double sum;
  private int samples;
  private double lastBelow;

  Reading(int level) {
    this.level = level;
  }

  void record(double arrived, double allocated) {
    if (Math.round(arrived) == level) {
      sum += allocated;
      samples++;
    } else if (arrived < level) {
      lastBelow = allocated;
    }
  }

  /** On a small cluster one pod can step over the level; the state before it then counts. */
  double value() {
    return samples == 0 ? lastBelow : sum / samples;
  }
}
