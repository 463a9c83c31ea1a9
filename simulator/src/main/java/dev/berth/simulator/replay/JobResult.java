package dev.berth.simulator.replay;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Gpu;
import dev.berth.formats.trace.TraceJob;
import java.time.Duration;
import java.util.Optional;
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
    UNFINISHED
  }

  record Stops(int evictions, int moves, double lostCardMillis) {}

  private final TraceJob job;
  private final State state;
  private final long start;
  private final long end;
  private final long waited;
  private final Stops stops;
  private final @Nullable Reason reason;

  JobResult(
      TraceJob job,
      State state,
      long start,
      long end,
      long waited,
      Stops stops,
      @Nullable Reason reason) {
    this.job = job;
    this.state = state;
    this.start = start;
    this.end = end;
    this.waited = waited;
    this.stops = stops;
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

  /** All the time in which it had no running pod: before its start, and after each eviction. */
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

  /** The work that it had to do again, in hours of one card. */
  public double lostGpuHours() {
    return stops.lostCardMillis / Gpu.WHOLE / (double) Duration.ofHours(1).toMillis();
  }

  /** Why it did not finish, as the dispatcher last said. */
  public Optional<Reason> reason() {
    return Optional.ofNullable(reason);
  }
}
