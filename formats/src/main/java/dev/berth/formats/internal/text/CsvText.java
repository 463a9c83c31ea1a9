package dev.berth.formats.internal.text;

import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Writes CSV in which a spreadsheet finds no formula. */
public final class CsvText {
  // Apostrophes before a formula are guarded too, so that unguarding gives the very text back.
  private static final Pattern FORMULA = Pattern.compile("'*+\\s*+[=+\\-@]");
  private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",;\\t\\r\\n]");

  private CsvText() {}

  /** Writes one row. Numbers go as they are, and any other cell as text. */
  public static void writeRow(Writer out, List<?> cells) throws IOException {
    StringJoiner row = new StringJoiner(",", "", "\n");
    cells.forEach(cell -> row.add(spell(cell)));
    out.write(row.toString());
  }

  /** Puts an apostrophe before what could be a formula. */
  public static String guard(String text) {
    return FORMULA.matcher(text).lookingAt() ? "'" + text : text;
  }

  /** Undoes {@link #guard}. */
  public static String unguard(String cell) {
    return cell.startsWith("'") && FORMULA.matcher(cell).lookingAt() ? cell.substring(1) : cell;
  }

  private static String spell(Object cell) {
    if (cell instanceof Number) {
      return cell instanceof BigDecimal decimal ? decimal.toPlainString() : cell.toString();
    }
    String guarded = guard(cell.toString());
    return NEEDS_QUOTES.matcher(guarded).find()
        ? '"' + guarded.replace("\"", "\"\"") + '"'
        : guarded;
  }
}
