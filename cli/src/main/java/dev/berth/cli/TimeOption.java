package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.formats.internal.text.Durations;
import java.time.Duration;
import java.util.Locale;

/** Reads an option's length of time. */
final class TimeOption {
  private TimeOption() {}

  static Duration parse(String option, String text) {
    return Durations.parse(text.strip().toLowerCase(Locale.ROOT))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "%s is \"%s\"; use a time such as 90s, 30m, 36h or 2d"
                        .formatted(option, text)));
  }

  static Duration parsePositive(String option, String text) {
    Duration time = parse(option, text);
    checkArgument(!time.isZero(), "%s is \"%s\"; use a time above zero, such as 30m", option, text);
    return time;
  }
}
