package dev.berth.gang.internal.autoscale;

import java.util.function.IntPredicate;

/** Finds where a test turns true. */
final class Bisection {
  private Bisection() {}

  /**
   * Returns the least number from 1 to {@code most} that passes, or 0 if {@code most} does not. It
   * tries small numbers first.
   */
  static int least(int most, IntPredicate passes) {
    int low = 0;
    int high = Math.min(1, most);
    while (high > low && !passes.test(high)) {
      low = high;
      high = Math.min(most, 2 * high);
    }
    if (high == low) {
      return 0;
    }
    while (high - low > 1) {
      int middle = (low + high) >>> 1;
      if (passes.test(middle)) {
        high = middle;
      } else {
        low = middle;
      }
    }
    return high;
  }
}
