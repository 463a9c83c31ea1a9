package dev.berth.simulator.internal.report;

import java.util.Locale;
import java.util.OptionalDouble;

/** How a figure is shown to people. */
public enum Unit {
  COUNT,
  AMOUNT,
  PERCENT,
  /** For figures that differ by hundredths. */
  FINE_PERCENT,
  SECONDS;

  static final int MINUTE = 60;
  static final int HOUR = 60 * MINUTE;
  static final int DAY = 24 * HOUR;

  /** Returns such as {@code 1 job} or {@code 2,000 jobs}. */
  public static String count(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  public String format(OptionalDouble value) {
    return value.isPresent() ? format(value.getAsDouble()) : "-";
  }

  public String format(double value) {
    return switch (this) {
      case COUNT -> print("%,.0f", value);
      case AMOUNT -> print("%,.1f", value);
      case PERCENT -> print("%.1f%%", value);
      case FINE_PERCENT -> print("%.2f%%", value);
      case SECONDS -> time(value);
    };
  }

  private static String time(double seconds) {
    if (seconds < MINUTE) {
      return print("%.0f s", seconds);
    }
    if (seconds < HOUR) {
      return print("%.1f min", seconds / MINUTE);
    }
    return seconds < 5 * DAY ? print("%.1f h", seconds / HOUR) : print("%,.1f d", seconds / DAY);
  }

  private static String print(String format, double value) {
    return String.format(Locale.ROOT, format, value);
  }
}
