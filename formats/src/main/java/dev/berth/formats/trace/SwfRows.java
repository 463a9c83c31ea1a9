package dev.berth.formats.trace;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads the Standard Workload Format, version 2. A processor counts as a card. */
final class SwfRows {
  private static final List<String> FIELDS =
      List.of(
          "job number",
          "submit time",
          "wait time",
          "run time",
          "allocated processors",
          "average cpu time",
          "used memory",
          "requested processors",
          "requested time",
          "requested memory",
          "status",
          "user",
          "group",
          "executable",
          "queue",
          "partition",
          "preceding job",
          "think time");
  private static final Map<String, Integer> POSITIONS = Maps.toMap(FIELDS, FIELDS::indexOf);
  private static final Map<String, String> LABELS =
      Map.of(
          "arrival", "submit time",
          "duration", "run time",
          "estimate", "requested time",
          "gpus", "processors",
          "pods", "processors");

  private static final Pattern NUMBER =
      Pattern.compile("-?\\d{1,15}(\\.\\d{0,20})?([eE][+-]?\\d\\d?)?");
  private static final Splitter WORDS = Splitter.on(TraceFile.PADDING).omitEmptyStrings();
  private static final int MAX_HEAD_LINES = 1000;
  private static final int FIRST_PART_STATUS = 2;
  private static final int LAST_PART_STATUS = 4;
  private static final int CANCELLED = 5;

  private SwfRows() {}

  static boolean recognises(TraceFile file) {
    return file.name().toLowerCase(Locale.ROOT).endsWith(".swf")
        || file.head(MAX_HEAD_LINES).stream()
            .map(SwfRows::words)
            .filter(words -> !words.isEmpty())
            .limit(1)
            .anyMatch(
                words ->
                    words.size() == FIELDS.size()
                        && words.stream().allMatch(NUMBER.asMatchPredicate()));
  }

  static void read(TraceFile file, JobCollector jobs) {
    int rows = 0;
    int line = 0;
    for (Iterator<String> lines = file.open().lines().iterator(); lines.hasNext(); ) {
      List<String> words = words(lines.next());
      line++;
      if (words.isEmpty()) {
        continue;
      }
      if (words.size() != FIELDS.size()) {
        throw file.fault(
            line,
            "the line has %s fields; write %d numbers with spaces between, or begin a comment with ;"
                .formatted(words.size() > FIELDS.size() ? "more" : words.size(), FIELDS.size()));
      }
      file.checkRowCount(++rows, line);
      add(new CsvRow(file.name(), line, POSITIONS, words, Map.of()), jobs);
    }
  }

  private static List<String> words(String line) {
    int comment = line.indexOf(';');
    return WORDS
        .splitToStream(comment < 0 ? line : line.substring(0, comment))
        .limit(FIELDS.size() + 1L)
        .toList();
  }

  private static void add(CsvRow row, JobCollector jobs) {
    double status = number(row, "status");
    // A job that was swapped out has a line for each part, beside the one for the whole.
    if (status >= FIRST_PART_STATUS && status <= LAST_PART_STATUS) {
      return;
    }
    double ran = number(row, "run time");
    if (ran < 0 || (ran == 0 && status == CANCELLED) || number(row, "submit time") < 0) {
      jobs.note(JobCollector.Note.NEVER_RAN, row);
      return;
    }
    String size =
        number(row, "allocated processors") > 0 ? "allocated processors" : "requested processors";
    if (number(row, size) <= 0) {
      jobs.note(JobCollector.Note.UNKNOWN_SIZE, row);
      return;
    }
    Map<String, String> fields = new HashMap<>();
    fields.put("name", row.text("job number"));
    fields.put("arrival", row.text("submit time") + "s");
    fields.put("duration", row.text("run time") + "s");
    fields.put("gpus", row.text(size));
    fields.put(
        "estimate", number(row, "requested time") > 0 ? row.text("requested time") + "s" : "");
    fields.put("user", named(row, "user"));
    fields.put("queue", named(row, "group"));
    jobs.addTotals(
        CsvRow.ofFields(row.file(), row.line(), field -> fields.getOrDefault(field, ""), LABELS));
  }

  private static String named(CsvRow row, String field) {
    double id = number(row, field);
    return id < 0 ? "" : field + "-" + (long) id;
  }

  private static double number(CsvRow row, String field) {
    if (!NUMBER.matcher(row.text(field)).matches()) {
      throw row.fault(field, "write a number, or -1 if it is unknown");
    }
    return Double.parseDouble(row.text(field));
  }
}
