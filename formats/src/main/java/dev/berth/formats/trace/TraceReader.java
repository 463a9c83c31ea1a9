package dev.berth.formats.trace;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Gpu;
import dev.berth.formats.InputException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Reads jobs from Berth's CSV, Microsoft's ITP and Philly traces, the output of {@code sacct -P},
 * the Standard Workload Format, or any table whose {@linkplain #column columns are mapped}. It
 * tells them apart by their first lines; {@code docs/traces.md} describes each.
 *
 * <p>A file is UTF-8, and has at most 32 MiB, 200,000 rows and 400,000 pods. Immutable; reading
 * takes time and memory linear in the pods.
 */
public final class TraceReader {
  private static final int USUAL_CARDS_PER_POD = 8;

  private final int cardsPerPod;
  private final Map<String, ColumnSource> mapping;

  private TraceReader(int cardsPerPod, Map<String, ColumnSource> mapping) {
    this.cardsPerPod = cardsPerPod;
    this.mapping = Map.copyOf(mapping);
  }

  /** Returns a reader without a mapping, which makes pods of up to 8 cards. */
  public static TraceReader create() {
    return new TraceReader(USUAL_CARDS_PER_POD, Map.of());
  }

  /**
   * Returns a copy that splits a job's total of cards into pods of at most so many. Tables that
   * state their pods, as Berth's CSV does, are not split.
   *
   * @throws IllegalArgumentException unless it is 1 to 64
   */
  public TraceReader cardsPerPod(int cards) {
    checkArgument(
        cards >= 1 && cards <= Gpu.MAX_PER_NODE,
        "cardsPerPod is %s; use 1 to %s",
        cards,
        Gpu.MAX_PER_NODE);
    return new TraceReader(cards, mapping);
  }

  /**
   * Returns a copy that reads a field from a column of another name. With any mapping, {@code
   * gpus}, {@code cpu} and {@code memory} are a job's totals unless the table has {@code pods}.
   *
   * @param field a column of Berth's CSV, or {@code start}, {@code end} or {@code nodes}
   * @param column its name in the header, and after a colon the unit of its bare numbers, as in
   *     {@code mem_mb:Mi}; empty to leave the field unread
   * @throws IllegalArgumentException if the field or unit is not known, or the field is mapped
   */
  public TraceReader column(String field, String column) {
    String key = CsvTable.columnName(field.strip());
    Map<String, ColumnSource> more = new HashMap<>(mapping);
    checkArgument(
        more.put(key, ColumnSource.parse(key, column)) == null,
        "%s is mapped twice; keep one",
        key);
    return new TraceReader(cardsPerPod, more);
  }

  /**
   * Reads a file. If its arrivals are dates, the earliest becomes time zero.
   *
   * @throws InputException if it is unreadable, malformed or past a limit, or has no job that ran
   */
  public Trace read(Path path) {
    TraceFile file = new TraceFile(path);
    JobCollector jobs = new JobCollector(file, cardsPerPod);
    if (!SwfRows.recognises(file)) {
      readTable(new CsvTable(file, knownColumns()), jobs);
    } else if (mapping.isEmpty()) {
      SwfRows.read(file, jobs);
    } else {
      throw file.fault(0, "the Standard Workload Format has fixed fields; leave out the mapping");
    }
    return jobs.finish();
  }

  private Set<String> knownColumns() {
    Set<String> known = new HashSet<>(JobColumns.REQUIRED);
    known.addAll(MappedRows.ITP.values());
    known.addAll(SacctRows.COLUMNS);
    mapping.values().forEach(source -> known.add(source.column()));
    known.remove("");
    return known;
  }

  private void readTable(CsvTable table, JobCollector jobs) {
    if (mapping.isEmpty() && table.columns().containsAll(JobColumns.REQUIRED)) {
      readOwn(table, jobs);
    } else if (SacctRows.recognises(table, !mapping.isEmpty())) {
      SacctRows.read(table, mapping, jobs);
    } else if (!mapping.isEmpty() || MappedRows.isItp(table)) {
      MappedRows.read(table, mapping, jobs);
    } else {
      table.require(
          JobColumns.REQUIRED,
          ". Map other names with --columns, and give Slurm's jobs as sacct -P prints them");
    }
  }

  private static void readOwn(CsvTable table, JobCollector jobs) {
    for (String column : table.columns()) {
      JobColumns.checkColumn(column)
          .ifPresent(
              problem -> {
                throw table.fault(column, problem);
              });
    }
    table.forEachRow(
        row -> jobs.addPods(CsvRow.ofFields(row.file(), row.line(), row::text, Map.of())));
  }
}
