package dev.berth.simulator.pack;

import java.util.ArrayList;
import java.util.List;

/** The allocation ratio at each whole level of arrived demand. All are percentages of capacity. */
final class AllocationCurve {
  private final double[] sums;
  private final int[] samples;
  private final double[] latest;

  AllocationCurve(int lastLevel) {
    sums = new double[lastLevel + 1];
    samples = new int[lastLevel + 1];
    latest = new double[lastLevel + 1];
  }

  void record(double arrived, double allocated) {
    long level = Math.round(arrived);
    if (level < sums.length) {
      sums[(int) level] += allocated;
      samples[(int) level]++;
      latest[(int) level] = allocated;
    }
  }

  /** On a small cluster one pod can step over a level; the state before it then counts. */
  List<Double> values() {
    List<Double> values = new ArrayList<>();
    double before = 0;
    for (int level = 0; level < sums.length; level++) {
      values.add(samples[level] == 0 ? before : sums[level] / samples[level]);
      before = samples[level] == 0 ? before : latest[level];
    }
    return values;
  }
}
