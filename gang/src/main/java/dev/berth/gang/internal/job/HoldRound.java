package dev.berth.gang.internal.job;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A starving job's turn at holding room, or the pause after one. It outlasts the holds themselves,
 * which come and go as better room turns up.
 *
 * @param began when this turn or pause did
 * @param pausedUntil null during a turn
 * @param keepsRoom false while the job only waits for a maximum
 * @param idle what the turn has kept idle
 */
public record HoldRound(
    Instant began, @Nullable Instant pausedUntil, boolean keepsRoom, Idle idle) {
  /**
   * Idle room, in seconds of the job's whole size.
   *
   * @param seconds up to {@code since}
   * @param rate the part of the job's size that is idle from then on
   * @param promised whether {@code since} has been put off to an expected start
   */
  public record Idle(double seconds, double rate, Instant since, boolean promised) {
    public double at(Instant now) {
      return seconds + rate * (double) Math.max(0, Duration.between(since, now).toSeconds());
    }
  }

  public static HoldRound beginning(Instant now, boolean keepsRoom) {
    return new HoldRound(now, null, keepsRoom, new Idle(0, 0, now, false));
  }

  public HoldRound with(Idle next) {
    return new HoldRound(began, pausedUntil, keepsRoom, next);
  }

  public HoldRound keepingRoom(boolean keeps) {
    return new HoldRound(began, pausedUntil, keeps, idle);
  }

  public HoldRound paused(Instant now, Instant until) {
    return new HoldRound(now, until, keepsRoom, new Idle(0, 0, now, false));
  }
}
