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
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The text of a trace, within the limits of its size. */
final class TraceFile {
  static final CharMatcher PADDING = CharMatcher.whitespace().or(CharMatcher.is('\uFEFF'));

  // Beyond these, a file's models could exhaust the heap.
  private static final int MAX_ROWS = 200_000;
  private static final int MAX_BYTES = 32 << 20;

  private static final int MAX_HEAD_BYTES = 1 << 20;

  private final String name;
  private final byte[] bytes;

  TraceFile(Path path) {
    name = path.toString();
    if (!Files.exists(path) || Files.isDirectory(path)) {
      throw fault(0, "there is no such file; check its path");
    }
    try (InputStream in = Files.newInputStream(path)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      throw fault(0, "the file cannot be read: " + e);
    }
    if (bytes.length == 0) {
      throw fault(0, "the file is empty; check how it was saved");
    }
    if (bytes.length > MAX_BYTES) {
      throw fault(0, "the file is too large; use at most " + (MAX_BYTES >> 20) + " MiB");
    }
    if (!Utf8.isWellFormed(bytes)) {
      throw fault(0, "the file is not UTF-8 text; unpack it, or save it as text or CSV in UTF-8");
    }
  }

  String name() {
    return name;
  }

  /** The lines of its first mebibyte, at most so many. */
  List<String> head(int lines) {
    String head = new String(bytes, 0, Math.min(bytes.length, MAX_HEAD_BYTES), UTF_8);
    return CharMatcher.is('\uFEFF').trimLeadingFrom(head).lines().limit(lines).toList();
  }

  BufferedReader open() {
    return new BufferedReader(new InputStreamReader(new ByteArrayInputStream(bytes), UTF_8));
  }

  void checkRowCount(int rows, int line) {
    if (rows > MAX_ROWS) {
      throw fault(line, "the file passes " + MAX_ROWS + " rows here, so split it");
    }
  }

  InputException fault(int line, String problem) {
    return new InputException(name, line, "", problem);
  }
}
