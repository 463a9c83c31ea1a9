package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * The arrivals and departures that hold a cluster at its fill, whatever schedules it. Every running
 * pod is equally likely to leave, so the mix that runs is the mix that arrives.
 */
final class Churn {
  private static final double MAX_FILL_ERROR = 0.005;
  private static final double MAX_REFUSED = 0.001;

  record Running(String name, Shape shape, String node) {}

  private final Workload workload;
  private final long targetMillicores;
  private final SplittableRandom arrivals = new SplittableRandom(Workload.SEED + 1);
  private final SplittableRandom departures = new SplittableRandom(Workload.SEED + 2);
  private final List<Running> running = new ArrayList<>();
  private long usedMillicores;
  private long arrived;
  private long refused;

  Churn(Workload workload) {
    this.workload = workload;
    this.targetMillicores = (long) (workload.fill() * (double) workload.millicores());
  }

  String nextName() {
    return "pod-" + arrived++;
  }

  Shape nextShape() {
    return Workload.draw(arrivals);
  }

  void started(String name, Shape shape, String node) {
    running.add(new Running(name, shape, node));
    usedMillicores += shape.millicores();
  }

  /** Counts a refusal. More than a trace of them would change the mix, and ends the run. */
  void refused(String why) {
    refused++;
    checkState(
        refused <= MAX_REFUSED * (double) arrived,
        "%s of %s pods were refused, the last with: %s",
        refused,
        arrived,
        why);
  }

  boolean aboveFill() {
    return usedMillicores > targetMillicores;
  }

  /** Ends random pods until the cluster is back at its fill: one for each start, on average. */
  void releaseExcess(Consumer<Running> release) {
    while (aboveFill()) {
      int last = running.size() - 1;
      Collections.swap(running, departures.nextInt(running.size()), last);
      Running ended = running.remove(last);
      usedMillicores -= ended.shape().millicores();
      release.accept(ended);
    }
  }

  List<Running> running() {
    return Collections.unmodifiableList(running);
  }

  /** Throws if the fill on the scheduler's own books, or the mix of running pods, has drifted. */
  void checkSteady(long bookedMillicores) {
    double fill = (double) bookedMillicores / (double) workload.millicores();
    checkState(
        Math.abs(fill - workload.fill()) <= MAX_FILL_ERROR,
        "the fill drifted from %s to %s",
        workload.fill(),
        fill);
    // Sampling noise alone gives about 3.3 / sqrt(pods).
    double limit = 5 / Math.sqrt(running.size());
    double error = mixError();
    checkState(error <= limit, "the mix of shapes drifted by %s, above %s", error, limit);
  }

  /** The total variation distance between the running shapes and the arriving ones. */
  private double mixError() {
    int[] counts = new int[Workload.SHAPES.size()];
    running.forEach(pod -> counts[pod.shape().rank()]++);
    double sum = 0;
    for (Shape shape : Workload.SHAPES) {
      sum += Math.abs((double) counts[shape.rank()] / running.size() - Workload.frequency(shape));
    }
    return sum / 2;
  }
}
