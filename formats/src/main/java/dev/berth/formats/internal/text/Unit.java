package dev.berth.formats.internal.text;

import java.util.List;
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

  public static final int MINUTE = 60;
  public static final int HOUR = 60 * MINUTE;
  public static final int DAY = 24 * HOUR;

  /** Returns such as {@code 1 job} or {@code 2,000 jobs}. */
  public static String count(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  /** Returns the cells of one row. Times share the unit that suits the longest. */
  public List<String> format(List<OptionalDouble> values) {
    double most = values.stream().flatMapToDouble(OptionalDouble::stream).max().orElse(0);
    return values.stream()
        .map(value -> value.isPresent() ? format(value.getAsDouble(), most) : "-")
        .toList();
  }

  public String format(double value) {
    return format(value, value);
  }

  private String format(double value, double most) {
    return switch (this) {
      case COUNT -> print("%,.0f", value);
      case AMOUNT -> print("%,.1f", value);
      case PERCENT -> print("%.1f%%", value);
      case FINE_PERCENT -> print("%.2f%%", value);
      case SECONDS -> time(value, most);
    };
  }

  private static String time(double seconds, double most) {
    if (most < MINUTE) {
      return print("%.0f s", seconds);
    }
    if (most < HOUR) {
      return print("%.1f min", seconds / MINUTE);
    }
    return most < 5 * DAY ? print("%.2f h", seconds / HOUR) : print("%,.2f d", seconds / DAY);
  }

  private static String print(String format, double value) {
    return String.format(Locale.ROOT, format, value);
  }
}
