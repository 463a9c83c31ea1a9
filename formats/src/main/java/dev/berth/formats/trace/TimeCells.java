package dev.berth.formats.trace;

import static java.util.Objects.requireNonNullElse;

import dev.berth.formats.internal.text.Durations;
import dev.berth.formats.internal.text.Timestamps;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the ways in which traces spell a length of time and a moment. */
final class TimeCells {
  /** The time since 1970 if it is dated, and else since the trace's own zero. */
  record Moment(Duration time, boolean dated) {}

  private static final Pattern THOUSANDS_OR_DECIMALS = Pattern.compile("[1-9]\\d{0,2}\\.\\d{3}");
  private static final Pattern NUMBER =
      Pattern.compile(
          "\\+?((?:\\d{1,20}(?:\\.\\d{0,20})?|\\.\\d{1,20})(?:e[+-]?\\d\\d?)?) ?(ms|[smhd])?");

  /** Slurm writes 1-02:30:00, and Python 1 day, 2:30:00. */
  private static final Pattern CLOCK =
      Pattern.compile("(?:(\\d+)(?:-| days?,? ))?(\\d+):([0-5]\\d):([0-5]\\d(?:\\.\\d+)?)");

  private static final Pattern HALF_A_CLOCK = Pattern.compile("(\\d+-)?\\d+:\\d\\d");
  private static final Pattern DATE = Pattern.compile("\\d+[-/.]\\d+[-/.]\\d|.*\\p{L}{3}.*\\d{4}");
  private static final String FORMS = "seconds in digits alone, or a time such as 90s, 1h30m";

  private TimeCells() {}

  static Duration length(CsvRow row, String column) {
    return length(row, column, "write " + FORMS + " or 1-02:30:00, up to 100 years");
  }

  static Moment moment(CsvRow row, String column) {
    String text = row.text(column);
    if (!DATE.matcher(text).lookingAt()) {
      String remedy = "write " + FORMS + " or 2026-03-01T14:30:00, up to 100 years";
      return new Moment(length(row, column, remedy), false);
    }
    Duration time =
        Timestamps.parse(text)
            .map(instant -> Duration.between(Instant.EPOCH, instant))
            .orElseThrow(
                () ->
                    row.fault(column, "write a date with its year first, as in 2026-03-01 14:30"));
    return new Moment(time, true);
  }

  private static Duration length(CsvRow row, String column, String remedy) {
    String text = row.decimal(column).toLowerCase(Locale.ROOT);
    if (THOUSANDS_OR_DECIMALS.matcher(text).matches()) {
      throw row.fault(
          column,
          "write %s for thousands, or %ss".formatted(text.replace(".", ""), text)
              + row.unitAdvice(column, "s"));
    }
    if (HALF_A_CLOCK.matcher(text).matches()) {
      throw row.fault(column, "that could be hours or minutes, so write all three, as in 2:30:00");
    }
    return Durations.parse(withUnits(text))
        .orElseThrow(() -> row.fault(column, remedy + row.unitAdvice(column, "ms")));
  }

  private static String withUnits(String text) {
    Matcher number = NUMBER.matcher(text);
    if (number.matches()) {
      return new BigDecimal(number.group(1)).setScale(9, RoundingMode.HALF_UP).toPlainString()
          + requireNonNullElse(number.group(2), "s");
    }
    Matcher clock = CLOCK.matcher(text);
    return clock.matches()
        ? "%sd%sh%sm%ss"
            .formatted(
                requireNonNullElse(clock.group(1), "0"),
                clock.group(2),
                clock.group(3),
                clock.group(4))
        : text;
  }
}
