package dev.berth.formats.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import dev.berth.formats.InputException;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.dataformat.csv.CsvMapper;
import tools.jackson.dataformat.csv.CsvSchema;

/** Reads the rows below the header that names the wanted columns, in any order and letter case. */
final class CsvTable {
  // Beyond these, a file's models could exhaust the heap.
  private static final int MAX_ROWS = 200_000;
  private static final int MAX_BYTES = 32 << 20;
  private static final int MAX_CELLS = 16_384;

  private static final int MAX_HEAD_BYTES = 1 << 20;
  private static final int MAX_TITLE_LINES = 20;
  private static final String SEPARATORS = ",;\t|";
  private static final CsvMapper MAPPER = new CsvMapper();
  private static final CharMatcher PADDING = CharMatcher.whitespace().or(CharMatcher.is('\uFEFF'));

  private record Header(int line, char separator, List<String> names) {}

  private final String file;
  private final byte[] bytes;

  private CsvTable(Path path) {
    file = path.toString();
    if (!Files.exists(path) || Files.isDirectory(path)) {
      throw fault(0, "there is no such file; give the path of a CSV file");
    }
    try (InputStream in = Files.newInputStream(path)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      throw fault(0, "the file cannot be read: " + e);
    }
    if (bytes.length > MAX_BYTES) {
      throw fault(0, "the file is too large; use at most " + (MAX_BYTES >> 20) + " MiB");
    }
    if (!Utf8.isWellFormed(bytes)) {
      throw fault(0, "the file is not UTF-8 text; save it as CSV in UTF-8");
    }
  }

  static <T> List<T> read(Path path, List<String> required, Function<CsvRow, T> convert) {
    return read(path, required, column -> Optional.empty(), convert);
  }

  /** Also refuses a column for which {@code checkColumn} returns a problem. */
  static <T> List<T> read(
      Path path,
      List<String> required,
      Function<String, Optional<String>> checkColumn,
      Function<CsvRow, T> convert) {
    CsvTable table = new CsvTable(path);
    Header header = table.header(required);
    for (String column : header.names()) {
      Optional<String> problem = column.isEmpty() ? Optional.empty() : checkColumn.apply(column);
      if (problem.isPresent()) {
        throw new InputException(table.file, header.line(), column, problem.get());
      }
    }
    return table.rows(header, convert);
  }

  /** Finds the line and separator that give the most of the required columns. */
  private Header header(List<String> required) {
    String head = new String(bytes, 0, Math.min(bytes.length, MAX_HEAD_BYTES), UTF_8);
    List<String> lines =
        CharMatcher.is('\uFEFF').trimLeadingFrom(head).lines().limit(MAX_TITLE_LINES + 1).toList();
    Header best = new Header(1, ',', List.of());
    long most = 0;
    for (int i = 0; i < lines.size(); i++) {
      for (int s = 0; s < SEPARATORS.length(); s++) {
        List<String> names = names(lines.get(i), SEPARATORS.charAt(s));
        long found = required.stream().filter(names::contains).count();
        if (found > most) {
          most = found;
          best = new Header(i + 1, SEPARATORS.charAt(s), names);
        }
      }
    }
    for (String column : required) {
      if (!best.names().contains(column)) {
        throw new InputException(
            file,
            best.line(),
            column,
            "the column is missing; the header needs " + String.join(",", required));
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

  private static String columnName(String cell) {
    return cell.toLowerCase(Locale.ROOT).replace(' ', '_').replace('-', '_');
  }

  private <T> List<T> rows(Header header, Function<CsvRow, T> convert) {
    Map<String, Integer> columns = positions(header);
    List<T> values = new ArrayList<>();
    int line = header.line() + 1;
    try (JsonParser parser = parser(below(header), header.separator())) {
      while (parser.nextToken() != null) {
        List<String> cells = cells(parser);
        if (cells.size() > MAX_CELLS) {
          throw fault(line, "the row has too many cells; use at most " + MAX_CELLS);
        }
        if (cells.stream().anyMatch(cell -> !cell.isEmpty())) {
          if (values.size() == MAX_ROWS) {
            throw fault(line, "the file passes " + MAX_ROWS + " rows here, so split it");
          }
          checkWidth(header, cells, line);
          values.add(convert.apply(new CsvRow(file, line, columns, cells)));
        }
        line = header.line() + parser.currentLocation().getLineNr();
      }
    } catch (JacksonException | IOException e) {
      throw fault(line, "the row is not valid CSV; check its quotation marks");
    }
    if (values.isEmpty()) {
      throw fault(header.line(), "there are no rows below the header; add at least one");
    }
    return List.copyOf(values);
  }

  private Reader below(Header header) throws IOException {
    BufferedReader text =
        new BufferedReader(new InputStreamReader(new ByteArrayInputStream(bytes), UTF_8));
    for (int i = 0; i < header.line(); i++) {
      text.readLine();
    }
    return text;
  }

  private Map<String, Integer> positions(Header header) {
    Map<String, Integer> positions = new HashMap<>();
    for (int i = 0; i < header.names().size(); i++) {
      String name = header.names().get(i);
      if (!name.isEmpty() && positions.put(name, i) != null) {
        throw new InputException(file, header.line(), name, "the column appears twice; keep one");
      }
    }
    return positions;
  }

  private void checkWidth(Header header, List<String> cells, int line) {
    int width = header.names().size();
    if (cells.stream().skip(width).anyMatch(cell -> !cell.isEmpty())) {
      throw fault(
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
      cells.add(PADDING.trimFrom(parser.getString()));
    }
    return cells;
  }

  private static boolean isCell(@Nullable JsonToken token) {
    return token != null && token.isScalarValue();
  }

  private InputException fault(int line, String problem) {
    return new InputException(file, line, "", problem);
  }
}
