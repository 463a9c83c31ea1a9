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
    return Duration.ofMillis(sortedMillis[indexOf(percent, sortedMillis.length)]);
  }

  /** Percent of the jobs that waited at most so long. */
  double percentWithin(double seconds) {
    long within = Arrays.stream(sortedMillis).filter(wait -> wait <= seconds * 1000).count();
    return 100.0 * (double) within / sortedMillis.length;
  }

  /** Where a percentile stands among so many sorted values. */
  static int indexOf(double percent, int values) {
    return Math.max(0, (int) Math.ceil(percent * values / 100) - 1);
  }
}
