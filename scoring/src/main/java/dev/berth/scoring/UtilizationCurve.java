package dev.berth.scoring;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Points by utilization, both from 0 to 100: straight between corners and flat outside them. */
final class UtilizationCurve {
  private final int[] utilizations;
  private final int[] points;

  /** Takes kube-scheduler's shape, whose scores run from 0 to 10. */
  UtilizationCurve(Map<Integer, Integer> shape) {
    requireNonNull(shape, "shape")
        .forEach(
            (utilization, score) -> {
              if (utilization == null || score == null) {
                throw new NullPointerException("shape holds " + utilization + "=" + score);
              }
            });
    if (shape.isEmpty()) {
      throw new IllegalArgumentException(
          "requestedToCapacityRatio: the shape is empty; give at least one utilization and score");
    }
    SortedMap<Integer, Integer> corners = new TreeMap<>(shape);
    utilizations = corners.keySet().stream().mapToInt(x -> upTo(100, "utilization", x)).toArray();
    points = corners.values().stream().mapToInt(y -> 10 * upTo(10, "score", y)).toArray();
  }

  private static int upTo(int most, String what, int value) {
    if (value < 0 || value > most) {
      throw new IllegalArgumentException(
          "requestedToCapacityRatio: a %s of the shape is %d; use 0 to %d"
              .formatted(what, value, most));
    }
    return value;
  }

  /** With {@code whole}, the way from the corner on the left is cut toward zero. */
  double at(double utilization, boolean whole) {
    if (utilization <= utilizations[0]) {
      return points[0];
    }
    for (int i = 1; i < points.length; i++) {
      if (utilization <= utilizations[i]) {
        double rise =
            (points[i] - points[i - 1])
                * (utilization - utilizations[i - 1])
                / (utilizations[i] - utilizations[i - 1]);
        return points[i - 1] + (whole ? (int) rise : rise);
      }
    }
    return points[points.length - 1];
  }
}
