package dev.berth.formats.trace;

import dev.berth.core.internal.text.Spelling;
import dev.berth.formats.internal.text.Durations;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Reads another tool's table, given the column that holds each of a job's fields. */
final class MappedRows {
  /** The columns of Microsoft's ITP traces, and of Philly as it is commonly passed on. */
  static final Map<String, String> ITP =
      Map.of("name", "job_id", "arrival", "submission_time", "gpus", "num_gpu", "queue", "team");

  private static final Set<String> NO_VALUE =
      Set.of("-1", "-1.0", "none", "unknown", "null", "nan", "nat", "na", "n/a");
  private static final List<String> MAY_BE_UNKNOWN =
      List.of("duration", "start", "end", "estimate", "nodes", "gpus", "cpu", "memory");

  private final Map<String, ColumnSource> sources = new LinkedHashMap<>();
  private final Map<String, String> labels = new HashMap<>();
  private final JobCollector jobs;
  private int added;

  /**
   * Finds the columns.
   *
   * @param usual for each field, the columns that the format may have it in, the best first
   * @param stated the user's mapping, which goes before those
   */
  MappedRows(
      CsvTable table,
      Map<String, List<ColumnSource>> usual,
      Map<String, ColumnSource> stated,
      JobCollector jobs) {
    this.jobs = jobs;
    for (String field : JobColumns.FIELDS) {
      ColumnSource wanted = stated.get(field);
      if (wanted == null) {
        usual.getOrDefault(field, List.of()).forEach(source -> use(field, source, table));
      } else if (!wanted.column().isEmpty() && !use(field, wanted, table)) {
        throw table.fault(
            wanted.column(),
            "the column for %s is missing; %s"
                .formatted(field, Spelling.remedy(wanted.column(), table.columns())));
      }
    }
    if (!has("pods")) {
      // These describe pods, and the table has only whole jobs.
      for (String field : List.of("role", "min_pods")) {
        if (sources.remove(field) != null && stated.containsKey(field)) {
          throw table.fault(field, "it is mapped without pods; map that too");
        }
      }
    }
  }

  static boolean isItp(CsvTable table) {
    return Stream.of("submission_time", "num_gpu")
        .allMatch(column -> ColumnSource.of(column).in(table).isPresent());
  }

  /** Reads a table whose columns are mapped, or are named after the fields or as ITP names them. */
  static void read(CsvTable table, Map<String, ColumnSource> stated, JobCollector jobs) {
    Map<String, List<ColumnSource>> usual = new HashMap<>();
    for (String field : JobColumns.FIELDS) {
      usual.put(
          field, List.of(ColumnSource.of(field), ColumnSource.of(ITP.getOrDefault(field, field))));
    }
    MappedRows rows = new MappedRows(table, usual, stated, jobs);
    rows.require(
        table, List.of("arrival", "duration", "gpus"), "map one to it, as in --columns %s=COLUMN");
    table.forEachRow(row -> rows.add(rows.fields(row)));
  }

  private boolean use(String field, ColumnSource source, CsvTable table) {
    source
        .in(table)
        .filter(column -> !has(field))
        .ifPresent(
            column -> {
              sources.put(field, new ColumnSource(column, source.unit()));
              labels.put(field, column);
            });
    return has(field);
  }

  boolean has(String field) {
    return sources.containsKey(field);
  }

  /** A start and an end stand for a duration. The remedy may name the field with {@code %s}. */
  void require(CsvTable table, List<String> fields, String remedy) {
    for (String field : fields) {
      if (!has(field) && !(field.equals("duration") && has("start") && has("end"))) {
        throw table.fault(field, "no column holds it; " + remedy.replace("%s", field));
      }
    }
  }

  /** Returns the row under the names of the fields. A cell that says "unknown" is empty there. */
  CsvRow fields(CsvRow row) {
    Map<String, String> cells = new HashMap<>();
    sources.forEach((field, source) -> cells.put(field, source.read(row)));
    for (String field : MAY_BE_UNKNOWN) {
      cells.computeIfPresent(
          field, (key, text) -> NO_VALUE.contains(text.toLowerCase(Locale.ROOT)) ? "" : text);
    }
    return CsvRow.ofFields(row.file(), row.line(), field -> cells.getOrDefault(field, ""), labels);
  }

  /** Takes what {@link #fields} gave. */
  void add(CsvRow row) {
    Map<String, String> changes = new HashMap<>();
    // A job's later rows may leave its times to the first.
    if (!row.has("duration") && (row.has("arrival") || !row.has("role"))) {
      if (!row.has("start") || !row.has("end")) {
        leaveOut(row);
        return;
      }
      Duration ran = ran(row);
      if (ran.isNegative()) {
        jobs.note(JobCollector.Note.BACKWARDS, row);
        return;
      }
      changes.put("duration", ran.toMillis() + "ms");
    }
    added++;
    if (!has("name")) {
      changes.put("name", "job-" + added);
    }
    if (!row.has("gpus")) {
      jobs.note(JobCollector.Note.NO_CARDS, row);
      changes.put("gpus", "0");
    }
    if (row.has("estimate") && TimeCells.length(row, "estimate").isZero()) {
      changes.put("estimate", "");
    }
    if (has("pods")) {
      jobs.addPods(row.with(changes));
    } else {
      jobs.addTotals(row.with(changes));
    }
  }

  /** Counts a job that never ran. A row that was never submitted either is no job, but a fault. */
  void leaveOut(CsvRow row) {
    TimeCells.moment(row, "arrival");
    jobs.note(JobCollector.Note.NEVER_RAN, row);
  }

  private static Duration ran(CsvRow row) {
    TimeCells.Moment start = TimeCells.moment(row, "start");
    TimeCells.Moment end = TimeCells.moment(row, "end");
    Duration ran = end.time().minus(start.time());
    if (start.dated() != end.dated() || ran.compareTo(Durations.LONGEST) > 0) {
      throw row.fault("end", "write it in the same form as the start, and within 100 years of it");
    }
    return ran;
  }
}
