package dev.berth.simulator.replay;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** How long some finished jobs, at least one, {@linkplain JobResult#waited waited}. Immutable. */
public final class Waits {
  private final long[] sortedMillis;

  Waits(List<JobResult> jobs) {
    sortedMillis = jobs.stream().mapToLong(job -> job.waited().toMillis()).sorted().toArray();
  }

  /** How many they are. */
  public int jobs() {
    return sortedMillis.length;
  }

  /** To the nearest millisecond. Takes time linear in the jobs. */
  public Duration mean() {
    return Duration.ofMillis(
        Math.round(Arrays.stream(sortedMillis).asDoubleStream().average().orElseThrow()));
  }

  /**
   * Returns the shortest wait that so many percent of the jobs do not exceed; 100 gives the
   * longest.
   *
   * @throws IllegalArgumentException unless the percentage is 0 to 100
   */
  public Duration percentile(double percent) {
    if (!(percent >= 0 && percent <= 100)) {
      throw new IllegalArgumentException("percent is " + percent + "; use 0 to 100");
    }
    int rank = (int) Math.ceil(percent * sortedMillis.length / 100);
    return Duration.ofMillis(sortedMillis[Math.max(0, rank - 1)]);
  }
}
