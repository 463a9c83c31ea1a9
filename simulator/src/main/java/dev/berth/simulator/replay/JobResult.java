package dev.berth.simulator.replay;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Gpu;
import dev.berth.formats.trace.TraceJob;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** What became of one job under one policy. Moments are on the clock of the arrivals. Immutable. */
public final class JobResult {
  /** How a job ended. Later releases may add more. */
  public enum State {
    /** It did all its work. */
    FINISHED,
    /** It names something that the policy lacks, or would not fit the empty cluster. */
    REJECTED,
    /** It still waited when nothing else was left to run. */
    UNFINISHED,
    /** It lost its work to node failures so often in a row that the run gave up on it. */
    FAILED
  }

  /** The usual bound, without which jobs of a second would decide the mean slowdown. */
  private static final double SLOWDOWN_BOUND_MILLIS = 10_000;

  record Stops(int evictions, int moves, int failures) {}

  record CardMillis(double lost, double keptInWindow) {}

  private final TraceJob job;
  private final State state;
  private final long start;
  private final long end;
  private final long waited;
  private final Stops stops;
  private final CardMillis work;
  private final @Nullable Reason reason;

  JobResult(
      TraceJob job,
      State state,
      long start,
      long end,
      long waited,
      Stops stops,
      CardMillis work,
      @Nullable Reason reason) {
    this.job = job;
    this.state = state;
    this.start = start;
    this.end = end;
    this.waited = waited;
    this.stops = stops;
    this.work = work;
    this.reason = reason;
  }

  /** The job that was replayed. */
  public TraceJob job() {
    return job;
  }

  /** How it ended. */
  public State state() {
    return state;
  }

  /** When it first started, if it did. */
  public Optional<Duration> start() {
    return start < 0 ? Optional.empty() : Optional.of(Duration.ofMillis(start));
  }

  /** When it finished, if it did. */
  public Optional<Duration> finish() {
    return state == State.FINISHED ? Optional.of(Duration.ofMillis(end)) : Optional.empty();
  }

  /** The time from its arrival to its finish, if it finished. */
  public Optional<Duration> completion() {
    return finish().map(time -> time.minus(job.arrival()));
  }

  /**
   * Its bounded slowdown, if it finished: its completion time over its duration, which counts as 10
   * seconds if it is shorter. At least 1.
   */
  public OptionalDouble slowdown() {
    double duration = Math.max(SLOWDOWN_BOUND_MILLIS, (double) job.duration().toMillis());
    return completion().stream()
        .mapToDouble(time -> Math.max(1, (double) time.toMillis() / duration))
        .findAny();
  }

  /** All the time in which it did not run: before its start, and after each eviction or failure. */
  public Duration waited() {
    return Duration.ofMillis(waited);
  }

  /** How often it was evicted as a whole. */
  public int evictions() {
    return stops.evictions;
  }

  /** How often it was moved to make room, which is no eviction. */
  public int moves() {
    return stops.moves;
  }

  /** How often a node's failure stopped it. */
  public int failures() {
    return stops.failures;
  }

  double keptInWindow() {
    return work.keptInWindow;
  }

  /** The work that it had to do again, in hours of one card. */
  public double lostGpuHours() {
    return work.lost / Gpu.WHOLE / (double) Duration.ofHours(1).toMillis();
  }

  /** Why it did not finish, as the dispatcher last said. */
  public Optional<Reason> reason() {
    return Optional.ofNullable(reason);
  }
}
