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
 * @param progress how near it has come
 */
public record HoldRound(
    Instant began, @Nullable Instant pausedUntil, boolean keepsRoom, Idle idle, Progress progress) {
  /**
   * The nearest that a turn has come to its room.
   *
   * @param inTheWay the least that it has had to wait for, in thousandths of cards plus pods
   * @param idleSeconds what it had kept idle when it got there
   */
  public record Progress(long inTheWay, double idleSeconds) {
    static final Progress NONE = new Progress(Long.MAX_VALUE, 0);
  }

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
    return new HoldRound(now, null, keepsRoom, new Idle(0, 0, now, false), Progress.NONE);
  }

  public HoldRound with(Idle nextIdle, Progress nextProgress) {
    return new HoldRound(began, pausedUntil, keepsRoom, nextIdle, nextProgress);
  }

  public HoldRound keepingRoom(boolean keeps) {
    return new HoldRound(began, pausedUntil, keeps, idle, progress);
  }

  public HoldRound paused(Instant now, Instant until) {
    return new HoldRound(now, until, keepsRoom, new Idle(0, 0, now, false), Progress.NONE);
  }
}
