package dev.berth.gang.internal.state;

import java.time.Duration;
import java.util.Locale;

/** Durations as messages show them. */
public final class Durations {
  private Durations() {}

  /** Such as {@code 1h30m}. */
  public static String words(Duration time) {
    return Duration.ofSeconds(time.toSeconds())
        .toString()
        .substring("PT".length())
        .toLowerCase(Locale.ROOT);
  }
}
