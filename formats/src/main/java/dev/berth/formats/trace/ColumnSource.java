package dev.berth.formats.trace;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.internal.text.Spelling;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The column of another tool's table that holds one of a job's fields.
 *
 * @param column empty if the field is not to be read
 * @param unit that of the column's bare numbers, or empty
 */
record ColumnSource(String column, String unit) {
  private static final Pattern BARE_NUMBER =
      Pattern.compile("(\\d{1,20}(\\.\\d{0,20})?|\\.\\d{1,20})([eE][+-]?\\d\\d?)?");

  static ColumnSource of(String column) {
    return new ColumnSource(column, "");
  }

  /** Reads {@code column} or {@code column:unit}. */
  static ColumnSource parse(String field, String text) {
    checkArgument(
        JobColumns.FIELDS.contains(field),
        "a job has no field \"%s\" to map a column to; %s",
        field,
        Spelling.remedy(field, JobColumns.FIELDS));
    int colon = text.lastIndexOf(':');
    String unit = colon < 0 ? "" : text.substring(colon + 1).strip();
    List<String> units = units(field);
    checkArgument(
        unit.isEmpty() || units.contains(unit),
        "%s is mapped with the unit \"%s\"; %s",
        field,
        unit,
        units.isEmpty() ? "it takes none" : "use one of " + String.join(", ", units));
    String column = colon < 0 ? text : text.substring(0, colon);
    return new ColumnSource(CsvTable.columnName(column.strip()), unit);
  }

  private static List<String> units(String field) {
    return switch (field) {
      case "arrival", "duration", "start", "end", "estimate", "checkpoint" ->
          List.of("ms", "s", "m", "h", "d");
      case "memory" -> List.of("Ki", "Mi", "Gi", "Ti", "KB", "MB", "GB", "TB");
      case "gpus", "cpu" -> List.of("m", "%");
      default -> List.of();
    };
  }

  /** Returns the table's own name for this column, which may differ in its word breaks. */
  Optional<String> in(CsvTable table) {
    String letters = column.replace("_", "");
    return table.columns().contains(column)
        ? Optional.of(column)
        : table.columns().stream()
            .filter(name -> name.replace("_", "").equals(letters))
            .findFirst();
  }

  String read(CsvRow row) {
    if (unit.isEmpty() || !BARE_NUMBER.matcher(row.decimal(column)).matches()) {
      return row.text(column);
    }
    return new BigDecimal(row.decimal(column)).toPlainString() + (unit.equals("%") ? "e-2" : unit);
  }
}
