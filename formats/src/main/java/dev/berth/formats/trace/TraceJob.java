package dev.berth.formats.trace;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.formats.internal.text.Durations;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A gang, when it is submitted and how long it really runs. Times count in whole milliseconds, up
 * to 100 years. Immutable.
 */
public final class TraceJob {
  private final Gang gang;
  private final Duration arrival;
  private final Duration duration;
  private final Optional<Duration> checkpoint;

  private TraceJob(Gang gang, Duration arrival, Duration duration, Optional<Duration> checkpoint) {
    checkArgument(!gang.members().isEmpty(), "job \"%s\" has no pods; add some", gang.name());
    this.gang = gang;
    this.arrival = checked("arrival", arrival, 0);
    this.duration = checked("duration", duration, 1);
    this.checkpoint = checkpoint.map(interval -> checked("checkpoint", interval, 1));
  }

  /**
   * Returns a job that never saves its work.
   *
   * @throws IllegalArgumentException if the gang is empty, a time is negative or too long, or the
   *     duration is zero
   */
  public static TraceJob of(Gang gang, Duration arrival, Duration duration) {
    return new TraceJob(gang, arrival, duration, Optional.empty());
  }

  /** What is submitted. */
  public Gang gang() {
    return gang;
  }

  /** When it is submitted, from the trace's time zero. */
  public Duration arrival() {
    return arrival;
  }

  /**
   * How long it runs with all its pods. The scheduler never sees this, but only the gang's {@link
   * Gang#runtime}.
   */
  public Duration duration() {
    return duration;
  }

  /** After how much of its duration it saves its work, again and again. */
  public Optional<Duration> checkpoint() {
    return checkpoint;
  }

  /**
   * Returns a copy that arrives at another time.
   *
   * @throws IllegalArgumentException unless it is zero to 100 years
   */
  public TraceJob withArrival(Duration time) {
    return new TraceJob(gang, time, duration, checkpoint);
  }

  /**
   * Returns a copy that submits another gang.
   *
   * @throws IllegalArgumentException if it is empty
   */
  public TraceJob withGang(Gang other) {
    return new TraceJob(requireNonNull(other, "other"), arrival, duration, checkpoint);
  }

  /**
   * Returns a copy that saves its work so often.
   *
   * @throws IllegalArgumentException unless that is 1 ms to 100 years
   */
  public TraceJob withCheckpoint(Duration interval) {
    return new TraceJob(gang, arrival, duration, Optional.of(interval));
  }

  private Duration checked(String what, Duration time, long leastMillis) {
    checkArgument(
        time.compareTo(Duration.ofMillis(leastMillis)) >= 0
            && time.compareTo(Durations.LONGEST) <= 0,
        "job \"%s\": %s is %s; use %s ms to 100 years",
        gang.name(),
        what,
        time,
        leastMillis);
    return time.truncatedTo(ChronoUnit.MILLIS);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TraceJob job
        && gang.equals(job.gang)
        && arrival.equals(job.arrival)
        && duration.equals(job.duration)
        && checkpoint.equals(job.checkpoint);
  }

  @Override
  public int hashCode() {
    return Objects.hash(gang, arrival, duration, checkpoint);
  }

  @Override
  public String toString() {
    return gang.name() + " at " + arrival + " for " + duration;
  }
}
