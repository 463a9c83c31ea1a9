package dev.berth.gang.model;

import com.google.common.base.Ascii;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/** The orders that {@link JobOrder} offers. */
enum StockOrder implements JobOrder {
  AGE,
  STRICT,
  SJF,
  SRTF,
  LAS;

  private static final Duration ENDLESS = ChronoUnit.FOREVER.getDuration();

  /** Without levels, two gangs with equal service would evict each other at every turn. */
  private static final double FIRST_LEVEL = 600;

  private static final int LEVEL_FACTOR = 4;

  @Override
  public int compare(Entry one, Entry other) {
    return switch (this) {
      case AGE, STRICT -> 0;
      case SJF -> compareTimes(one.gang().runtime(), other.gang().runtime());
      case SRTF -> compareTimes(one.remaining(), other.remaining());
      case LAS -> Double.compare(one.service(), other.service());
    };
  }

  private static int compareTimes(Optional<Duration> one, Optional<Duration> other) {
    return one.orElse(ENDLESS).compareTo(other.orElse(ENDLESS));
  }

  @Override
  public boolean changesWhileWaiting() {
    return false;
  }

  @Override
  public boolean preempts() {
    return this == SRTF || this == LAS;
  }

  @Override
  public boolean mayEvict(Entry waiting, Entry running) {
    return this == LAS
        ? endOfLevel(waiting) < endOfLevel(running)
        : this == SRTF && compare(waiting, running) < 0;
  }

  @Override
  public Optional<Duration> reviewIn(Entry running) {
    return this == LAS && running.serviceRate() > 0
        ? Optional.of(
            Duration.ofSeconds(
                (long)
                    Math.ceil((endOfLevel(running) - running.service()) / running.serviceRate())))
        : Optional.empty();
  }

  private static double endOfLevel(Entry gang) {
    double end = FIRST_LEVEL;
    while (end <= gang.service()) {
      end *= LEVEL_FACTOR;
    }
    return end;
  }

  @Override
  public String toString() {
    return Ascii.toLowerCase(name());
  }
}
