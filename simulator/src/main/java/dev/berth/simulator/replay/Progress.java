package dev.berth.simulator.replay;

import com.google.common.math.LongMath;
import dev.berth.formats.trace.TraceJob;
import java.util.Optional;

/** The work that one job has done, saved and lost. Work is {@link Speeds speed} times time. */
final class Progress {
  /** Keeps a rounding error in a division from costing a millisecond. */
  private static final double SLACK = 1e-6;

  private final double total;
  private final double betweenCheckpoints;
  private final Window window;
  private double done;
  private double lost;
  private double doneBeforeWindow;
  private double doneByEndOfWindow;
  private double rate;

  /** When {@link #done} was right. During a start-up, when that ends. */
  private long since;

  Progress(TraceJob job, long fullSpeed, Window window) {
    this.total = (double) job.duration().toMillis() * (double) fullSpeed;
    this.betweenCheckpoints =
        job.checkpoint()
            .map(interval -> (double) interval.toMillis() * (double) fullSpeed)
            .orElse(Double.POSITIVE_INFINITY);
    this.window = window;
  }

  static long timeFor(double work, double rate) {
    return (long) Math.ceil(work / rate - SLACK);
  }

  void setRate(double workPerMilli, long now) {
    advance(now);
    rate = workPerMilli;
  }

  void startUp(long until) {
    since = until;
  }

  /** Stops, and goes back to the last checkpoint. */
  void interrupt(long now) {
    setRate(0, now);
    double unsaved = unsaved(now);
    lost += unsaved;
    done -= unsaved;
    doneBeforeWindow = Math.min(doneBeforeWindow, done);
    doneByEndOfWindow = Math.min(doneByEndOfWindow, done);
  }

  /** When it ends if nothing changes. A launcher that runs alone takes very long. */
  long due() {
    return LongMath.saturatedAdd(since, timeFor(total - done, rate > 0 ? rate : 1));
  }

  /** When it next saves its work if nothing changes, if it ever does. */
  Optional<Long> nextCheckpoint(long now) {
    if (rate == 0 || Double.isInfinite(betweenCheckpoints)) {
      return Optional.empty();
    }
    long wait = Math.max(1, timeFor(betweenCheckpoints - unsaved(now), rate));
    return Optional.of(LongMath.saturatedAdd(Math.max(now, since), wait));
  }

  /** When it last saved its work, given that it has kept its rate since. */
  long lastCheckpoint(long now) {
    return now - (long) (unsaved(now) / rate);
  }

  double done() {
    return done;
  }

  double lost() {
    return lost;
  }

  /** What it did in the window, and did not lose then or later. */
  double keptInWindow() {
    return doneByEndOfWindow - doneBeforeWindow;
  }

  private double unsaved(long now) {
    return doneAt(now) % betweenCheckpoints;
  }

  private double doneAt(long time) {
    return Math.min(total, done + Math.rint((double) Math.max(0, time - since) * rate));
  }

  private void advance(long now) {
    if (since < window.from()) {
      doneBeforeWindow = doneAt(Math.min(now, window.from()));
    }
    if (since < window.to()) {
      doneByEndOfWindow = doneAt(Math.min(now, window.to()));
    }
    done = doneAt(now);
    since = Math.max(since, now);
  }
}
