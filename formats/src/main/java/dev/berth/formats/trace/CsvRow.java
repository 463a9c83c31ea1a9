package dev.berth.formats.trace;

import com.google.common.base.Splitter;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.text.CsvText;
import dev.berth.formats.internal.text.Durations;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** One row of a table, which knows its place for the sake of errors. */
record CsvRow(String file, int line, Map<String, Integer> columns, List<String> cells) {
  /** Does not match 12.000, which means twelve thousand in much of the world. */
  private static final Pattern WHOLE_NUMBER = Pattern.compile("\\+?\\d{1,18}(\\.00?)?");

  private static final Pattern DECIMAL_COMMA = Pattern.compile("-?\\d+,\\d{1,2}|0,\\d+");
  private static final Pattern THOUSANDS_OR_DECIMALS = Pattern.compile("[1-9]\\d{0,2}\\.\\d{3}");
  private static final Pattern SECONDS = Pattern.compile("[\\d.]+");
  private static final Splitter LIST = Splitter.on('|').trimResults().omitEmptyStrings();
  private static final int MAX_QUOTED = 60;
  private static final int MAX_NAME = 253;

  /** Returns the cell, or nothing if the table lacks the column. */
  String text(String column) {
    int position = columns.getOrDefault(column, cells.size());
    return position < cells.size() ? cells.get(position) : "";
  }

  boolean has(String column) {
    return !text(column).isEmpty();
  }

  String name(String column) {
    String name = CsvText.unguard(text(column));
    if (name.isEmpty() || name.length() > MAX_NAME) {
      throw fault(column, "write a name of 1 to " + MAX_NAME + " characters");
    }
    return name;
  }

  /** Returns the parts of a cell such as {@code A100|H100}. */
  List<String> list(String column) {
    return LIST.splitToStream(CsvText.unguard(text(column))).map(String::intern).toList();
  }

  /** Returns the cell with a point for a decimal comma, unless that could separate thousands. */
  String decimal(String column) {
    String text = text(column);
    return DECIMAL_COMMA.matcher(text).matches() ? text.replace(',', '.') : text;
  }

  /** Reads seconds, or a time with its units. */
  Duration time(String column) {
    String text = decimal(column);
    if (THOUSANDS_OR_DECIMALS.matcher(text).matches()) {
      throw fault(column, "write %s for thousands, or %ss".formatted(text.replace(".", ""), text));
    }
    return Durations.parse(
            SECONDS.matcher(text).matches() ? text + "s" : text.toLowerCase(Locale.ROOT))
        .orElseThrow(
            () ->
                fault(
                    column,
                    "write seconds in digits alone, or a time such as 90s, 1h30m or 2d, up to 100"
                        + " years"));
  }

  long number(String column, long most) {
    return number(column, 0, most);
  }

  long number(String column, long least, long most) {
    String text = text(column);
    long value = WHOLE_NUMBER.matcher(text).matches() ? new BigDecimal(text).longValue() : -1;
    if (value < least || value > most) {
      throw fault(
          column, "write a whole number from " + least + " to " + most + ", in digits alone");
    }
    return value;
  }

  InputException fault(String column, String remedy) {
    String text = text(column).replaceAll("\\p{Cntrl}", " ");
    String shown = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
    return new InputException(
        file, line, column, (text.isEmpty() ? "is empty" : "is \"" + shown + "\"") + "; " + remedy);
  }
}
