package dev.berth.formats.trace;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what Slurm's {@code sacct -P} prints. */
final class SacctRows {
  static final List<String> COLUMNS =
      List.of("jobid", "jobidraw", "submit", "alloctres", "reqtres");

  private static final String REMEDY =
      "run sacct -a -X -P -o JobID,User,Account,Submit,Start,Elapsed,Timelimit,State,AllocTRES";

  /** Priority is left out: Slurm's is a rank that changes by the minute, and no right to evict. */
  private static final Map<String, List<ColumnSource>> USUAL =
      Map.of(
          "name", List.of(ColumnSource.of("jobid"), ColumnSource.of("jobidraw")),
          "arrival", List.of(ColumnSource.of("submit")),
          "duration", List.of(ColumnSource.of("elapsedraw"), ColumnSource.of("elapsed")),
          "start", List.of(ColumnSource.of("start")),
          "end", List.of(ColumnSource.of("end")),
          "estimate", List.of(ColumnSource.of("timelimit"), new ColumnSource("timelimitraw", "m")),
          "queue", List.of(ColumnSource.of("account")),
          "user", List.of(ColumnSource.of("user")));

  private static final Set<String> NO_LIMIT = Set.of("unlimited", "partition_limit", "invalid");
  private static final Pattern MINUTES_AND_SECONDS = Pattern.compile("\\d\\d?:\\d\\d");
  private static final Pattern STEP = Pattern.compile("[\\d_+]+\\..+");
  private static final Splitter LIST = Splitter.on(',').trimResults().omitEmptyStrings();
  private static final String CARDS = "gres/gpu";

  private final MappedRows mapped;
  private final JobCollector jobs;
  private final Optional<String> allocated;
  private final Optional<String> id;
  private final String resources;

  private SacctRows(CsvTable table, Map<String, ColumnSource> stated, JobCollector jobs) {
    this.jobs = jobs;
    mapped = new MappedRows(table, USUAL, stated, jobs);
    mapped.require(table, List.of("arrival", "duration"), REMEDY);
    id = column(table, "jobid", "jobidraw");
    allocated = column(table, "alloctres");
    resources =
        column(table, "alloctres", "reqtres")
            .orElseThrow(() -> table.fault("AllocTRES", "the column is missing; " + REMEDY));
  }

  /**
   * Without a mapping, other fields of sacct's count too, so that the error can name its command.
   */
  static boolean recognises(CsvTable table, boolean isMapped) {
    return column(table, "alloctres", "reqtres").isPresent()
        || (!isMapped && table.separator() == '|' && table.columns().contains("jobid"));
  }

  static void read(CsvTable table, Map<String, ColumnSource> stated, JobCollector jobs) {
    table.forEachRow(new SacctRows(table, stated, jobs)::add);
  }

  private static Optional<String> column(CsvTable table, String... names) {
    return Stream.of(names).flatMap(name -> ColumnSource.of(name).in(table).stream()).findFirst();
  }

  private void add(CsvRow raw) {
    if (STEP.matcher(id.map(raw::text).orElse("")).matches()) {
      return;
    }
    Map<String, String> changes = new HashMap<>();
    CsvRow fields = mapped.fields(raw);
    for (String field : List.of("duration", "estimate")) {
      String text = fields.text(field);
      if (NO_LIMIT.contains(text.toLowerCase(Locale.ROOT))) {
        changes.put(field, "");
      } else if (MINUTES_AND_SECONDS.matcher(text).matches()) {
        changes.put(field, "0:" + (text.length() < 5 ? "0" : "") + text);
      }
    }
    CsvRow row = fields.with(changes);
    String state = raw.text("state").toUpperCase(Locale.ROOT);
    if (neverRan(raw, row, state)) {
      mapped.leaveOut(row);
      return;
    }
    if (state.equals("RUNNING") && row.has("duration")) {
      jobs.note(JobCollector.Note.STILL_RUNNING, raw);
    }
    Map<String, String> amounts = amounts(raw);
    amounts.keySet().removeIf(mapped::has);
    mapped.add(row.with(amounts));
  }

  private boolean neverRan(CsvRow raw, CsvRow row, String state) {
    if (!raw.has(resources) || state.equals("PENDING")) {
      return true;
    }
    // Some releases give a job that was cancelled while it waited a start at that moment.
    return (mapped.has("start") && !row.has("start"))
        || (allocated.isEmpty()
            && state.startsWith("CANCELLED")
            && row.has("duration")
            && TimeCells.length(row, "duration").isZero());
  }

  /** Reads a list such as {@code cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=32G,node=1}. */
  private Map<String, String> amounts(CsvRow raw) {
    Map<String, String> amounts = new HashMap<>();
    long typedCards = 0;
    for (String entry : LIST.split(raw.text(resources).toLowerCase(Locale.ROOT))) {
      int equals = entry.indexOf('=');
      if (equals < 0) {
        throw raw.fault(resources, "write a list such as cpu=8,gres/gpu=1,mem=64G,node=1");
      }
      String name = entry.substring(0, equals);
      String value = entry.substring(equals + 1);
      switch (name) {
        case "cpu" -> amounts.put("cpu", count(raw, name, value) + "");
        case "node" -> amounts.put("nodes", count(raw, name, value) + "");
        case CARDS -> amounts.put("gpus", count(raw, name, value) + "");
        // Slurm's units are binary, and its plain numbers mebibytes.
        case "mem" -> amounts.put("memory", value + (value.matches("[\\d.]+") ? "mi" : "i"));
        default -> typedCards += name.startsWith(CARDS + ":") ? count(raw, name, value) : 0;
      }
    }
    // Where both are listed, they count the same cards.
    amounts.putIfAbsent("gpus", Long.toString(typedCards));
    return amounts;
  }

  private int count(CsvRow raw, String name, String value) {
    Integer count = Ints.tryParse(value);
    if (count == null || count < 0) {
      throw raw.fault(resources, "give " + name + " a whole number, as sacct --noconvert does");
    }
    return count;
  }
}
