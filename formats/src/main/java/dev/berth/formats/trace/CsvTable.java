package dev.berth.formats.trace;

import dev.berth.formats.InputException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvSchema;

/** Reads the rows below the header that names the wanted columns, in any order and letter case. */
final class CsvTable {
  private static final int MAX_CELLS = 16_384;
  private static final int MAX_TITLE_LINES = 20;
  private static final String SEPARATORS = ",;\t|";
  private static final CsvMapper MAPPER = new CsvMapper();

  private record Header(int line, char separator, List<String> names) {}

  private final TraceFile file;
  private final Header header;

  CsvTable(TraceFile file, Collection<String> wanted) {
    this.file = file;
    this.header = header(file.head(MAX_TITLE_LINES + 1), wanted);
  }

  static <T> List<T> read(Path path, List<String> required, Function<CsvRow, T> convert) {
    CsvTable table = new CsvTable(new TraceFile(path), required);
    table.require(required, "");
    List<T> values = new ArrayList<>();
    table.forEachRow(row -> values.add(convert.apply(row)));
    return List.copyOf(values);
  }

  /** As {@link #columnName} spells them. */
  List<String> columns() {
    return header.names();
  }

  char separator() {
    return header.separator();
  }

  void require(List<String> required, String advice) {
    for (String column : required) {
      if (!columns().contains(column)) {
        throw fault(
            column,
            "the column is missing; the header needs " + String.join(",", required) + advice);
      }
    }
  }

  /** Returns a fault of the header. */
  InputException fault(String column, String problem) {
    return new InputException(file.name(), header.line(), column, problem);
  }

  static String columnName(String cell) {
    return cell.toLowerCase(Locale.ROOT).replace(' ', '_').replace('-', '_');
  }

  /** Finds the line and separator that give the most of the wanted columns, or else most cells. */
  private static Header header(List<String> lines, Collection<String> wanted) {
    Header best = new Header(1, ',', List.of());
    long most = 0;
    for (int i = 0; i < lines.size(); i++) {
      for (int s = 0; s < SEPARATORS.length(); s++) {
        List<String> names = names(lines.get(i), SEPARATORS.charAt(s));
        long found = wanted.stream().filter(names::contains).count();
        if (found > most || (most == 0 && i == 0 && names.size() > best.names().size())) {
          most = found;
          best = new Header(i + 1, SEPARATORS.charAt(s), names);
        }
      }
    }
    return best;
  }

  private static List<String> names(String line, char separator) {
    try (JsonParser parser = parser(new StringReader(line), separator)) {
      List<String> cells = parser.nextToken() == null ? List.of() : cells(parser);
      return cells.stream().map(CsvTable::columnName).toList();
    } catch (JacksonException e) {
      // A title, or a header with another separator.
      return List.of();
    }
  }

  void forEachRow(Consumer<CsvRow> action) {
    Map<String, Integer> columns = positions();
    int rows = 0;
    int line = header.line() + 1;
    try (JsonParser parser = parser(belowHeader(), header.separator())) {
      while (parser.nextToken() != null) {
        List<String> cells = cells(parser);
        if (cells.size() > MAX_CELLS) {
          throw file.fault(line, "the row has too many cells; use at most " + MAX_CELLS);
        }
        if (cells.stream().anyMatch(cell -> !cell.isEmpty())) {
          file.checkRowCount(++rows, line);
          checkWidth(cells, line);
          action.accept(new CsvRow(file.name(), line, columns, cells, Map.of()));
        }
        line = header.line() + parser.currentLocation().getLineNr();
      }
    } catch (JacksonException | IOException e) {
      throw file.fault(line, "the row is not valid CSV; check its quotation marks");
    }
    if (rows == 0) {
      throw fault("", "there are no rows below the header; add at least one");
    }
  }

  private Reader belowHeader() throws IOException {
    BufferedReader text = file.open();
    for (int i = 0; i < header.line(); i++) {
      text.readLine();
    }
    return text;
  }

  private Map<String, Integer> positions() {
    Map<String, Integer> positions = new HashMap<>();
    for (int i = 0; i < columns().size(); i++) {
      String name = columns().get(i);
      if (!name.isEmpty() && positions.put(name, i) != null) {
        throw fault(name, "the column appears twice; keep one");
      }
    }
    return positions;
  }

  private void checkWidth(List<String> cells, int line) {
    int width = columns().size();
    if (cells.stream().skip(width).anyMatch(cell -> !cell.isEmpty())) {
      throw file.fault(
          line,
          "the row has %d cells and the header %d; quote any cell that holds the separator"
              .formatted(cells.size(), width));
    }
  }

  private static JsonParser parser(Reader csv, char separator) {
    return MAPPER.reader(CsvSchema.emptySchema().withColumnSeparator(separator)).createParser(csv);
  }

  private static List<String> cells(JsonParser parser) {
    List<String> cells = new ArrayList<>();
    while (cells.size() <= MAX_CELLS && isCell(parser.nextToken())) {
      cells.add(TraceFile.PADDING.trimFrom(parser.getString()));
    }
    return cells;
  }

  private static boolean isCell(@Nullable JsonToken token) {
    return token != null && token.isScalarValue();
  }
}
