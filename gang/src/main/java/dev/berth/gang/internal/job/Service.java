package dev.berth.gang.internal.job;

import dev.berth.core.model.Gpu;
import java.time.Duration;
import java.time.Instant;

/**
 * What a job has received in all its runs.
 *
 * @param cardSeconds up to {@code since}
 * @param rate the thousandths of cards that it has held from then on
 * @param saved the run time that checkpoints kept of the runs before its latest
 */
public record Service(double cardSeconds, long rate, Instant since, Duration saved) {
  public static final Service NONE = new Service(0, 0, Instant.EPOCH, Duration.ZERO);

  public double at(Instant now) {
    return rate == 0 || now.isBefore(since)
        ? cardSeconds
        : cardSeconds
            + (double) rate / Gpu.WHOLE * (double) Duration.between(since, now).toMillis() / 1000;
  }

  Service withRate(long next, Instant now) {
    return next == rate ? this : new Service(at(now), next, now, saved);
  }

  Service plusSaved(Duration more) {
    return more.isZero() ? this : new Service(cardSeconds, rate, since, saved.plus(more));
  }
}
