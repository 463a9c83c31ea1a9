package dev.berth.formats.trace;

import dev.berth.formats.InputException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** One row of a table, which knows its place for the sake of errors. */
record CsvRow(String file, int line, Map<String, Integer> columns, List<String> cells) {
  /** Three zeros after the point are left out: 12.000 is twelve thousand in much of the world. */
  private static final Pattern WHOLE_NUMBER = Pattern.compile("\\+?\\d{1,18}(\\.00?)?");

  private static final int MAX_QUOTED = 60;

  /** Returns the cell, or nothing if the table lacks the column. */
  String text(String column) {
    int position = columns.getOrDefault(column, cells.size());
    return position < cells.size() ? cells.get(position) : "";
  }

  long number(String column, long most) {
    String text = text(column);
    long value = WHOLE_NUMBER.matcher(text).matches() ? new BigDecimal(text).longValue() : -1;
    if (value < 0 || value > most) {
      throw fault(column, "write a whole number from 0 to " + most + ", in digits alone");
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
