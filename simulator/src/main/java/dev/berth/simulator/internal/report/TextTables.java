package dev.berth.simulator.internal.report;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import java.util.List;

/** Lays tables out for a terminal, under one row of column names. */
public final class TextTables {
  private static final int LEAST_COLUMN = 10;

  private TextTables() {}

  public static String render(
      String headline, List<String> columns, List<Table> tables, List<String> footnotes) {
    int labels =
        tables.stream()
            .flatMap(table -> table.rows().stream())
            .mapToInt(row -> row.label().length() + 2)
            .max()
            .orElse(0);
    StringBuilder text = new StringBuilder(headline).append("\n\n");
    text.append(line("", labels, columns, columns));
    for (Table table : tables) {
      text.append(table.title()).append('\n');
      for (Table.Row row : table.rows()) {
        List<String> cells = row.unit().format(row.values());
        text.append(line("  " + row.label(), labels, cells, columns));
      }
    }
    footnotes.forEach(note -> text.append('\n').append(printable(note)).append('\n'));
    return text.toString();
  }

  /** Returns a user's text without the characters that would steer a terminal. */
  public static String printable(String text) {
    return CharMatcher.javaIsoControl().replaceFrom(text, ' ');
  }

  private static String line(String label, int width, List<String> cells, List<String> columns) {
    StringBuilder line = new StringBuilder(Strings.padEnd(label, width, ' '));
    for (int i = 0; i < cells.size(); i++) {
      int column = Math.max(LEAST_COLUMN, columns.get(i).length());
      line.append("  ").append(Strings.padStart(cells.get(i), column, ' '));
    }
    return printable(line.toString()) + '\n';
  }
}
