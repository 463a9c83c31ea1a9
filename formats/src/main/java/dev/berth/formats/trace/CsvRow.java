package dev.berth.formats.trace;

import com.google.common.base.Splitter;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.text.CsvText;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * One row of a table, which knows its place for the sake of errors.
 *
 * @param labels what the file calls the columns that were mapped to other names
 */
record CsvRow(
    String file,
    int line,
    Map<String, Integer> columns,
    List<String> cells,
    Map<String, String> labels) {
  /** Does not match 12.000, which means twelve thousand in much of the world. */
  private static final Pattern WHOLE_NUMBER = Pattern.compile("\\+?\\d{1,18}(\\.00?)?");

  private static final Pattern DECIMAL_COMMA = Pattern.compile("-?\\d+,\\d{1,2}|0,\\d+");
  private static final Splitter LIST = Splitter.on('|').trimResults().omitEmptyStrings();
  private static final int MAX_QUOTED = 60;
  private static final int MAX_NAME = 253;

  /** Returns a compact row that has a cell for each of a job's fields. */
  static CsvRow ofFields(
      String file, int line, UnaryOperator<String> cell, Map<String, String> labels) {
    List<String> cells = new PackedCells(JobColumns.FIELDS.stream().map(cell).toList());
    return new CsvRow(file, line, JobColumns.POSITIONS, cells, labels);
  }

  /** Returns a row of a job's fields with some of them replaced. */
  CsvRow with(Map<String, String> changes) {
    return changes.isEmpty()
        ? this
        : ofFields(file, line, field -> changes.getOrDefault(field, text(field)), labels);
  }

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

  /** Returns the end of a remedy, if the column is mapped and so can be given a unit. */
  String unitAdvice(String column, String unit) {
    return labels.containsKey(column)
        ? "; or map the column with its unit, as in %s=%s:%s"
            .formatted(column, labels.get(column), unit)
        : "";
  }

  InputException fault(String column, String remedy) {
    String text = text(column).replaceAll("\\p{Cntrl}", " ");
    String shown = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
    return new InputException(
        file,
        line,
        labels.getOrDefault(column, column),
        (text.isEmpty() ? "is empty" : "is \"" + shown + "\"") + "; " + remedy);
  }
}
