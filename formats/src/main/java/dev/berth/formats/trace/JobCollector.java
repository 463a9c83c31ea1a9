package dev.berth.formats.trace;

import dev.berth.formats.internal.text.Durations;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Gathers the rows of any format into jobs, and counts those that were not taken as they stood. */
final class JobCollector {
  enum Note {
    NEVER_RAN("left out, since they never ran or their times are unknown"),
    BACKWARDS("left out, since they end before they start"),
    UNKNOWN_SIZE("left out, since their size is unknown"),
    STILL_RUNNING("still running, and taken at their time so far"),
    NO_CARDS("taken to need no card, since they state none"),
    NO_LENGTH("of no length, and run for a second"),
    REPEATED_NAME("renamed with #2, #3 and so on, since their names repeat");

    private final String text;

    Note(String text) {
      this.text = text;
    }
  }

  private static final int MAX_PODS = 400_000;

  private record Count(int jobs, int firstLine) {}

  private record Rows(List<CsvRow> rows, Set<String> roles, Duration arrival) {}

  private final TraceFile file;
  private final int cardsPerPod;
  private final Deque<Rows> jobs = new ArrayDeque<>();
  private final Map<String, Rows> latest = new HashMap<>();
  private final Map<Note, Count> counts = new EnumMap<>(Note.class);
  private boolean dated;
  private long pods;

  JobCollector(TraceFile file, int cardsPerPod) {
    this.file = file;
    this.cardsPerPod = cardsPerPod;
  }

  void note(Note note, CsvRow row) {
    counts.merge(
        note, new Count(1, row.line()), (old, one) -> new Count(old.jobs + 1, old.firstLine));
  }

  /** Takes a whole job, whose amounts are those of all its pods. */
  void addTotals(CsvRow row) {
    PodSplit.rows(row, cardsPerPod).forEach(this::addPods);
  }

  /** Takes like pods. They join the latest job of their name if their role is new to it. */
  void addPods(CsvRow row) {
    pods += JobRows.pods(row);
    if (pods > MAX_PODS) {
      throw row.fault("pods", "the file passes " + MAX_PODS + " pods here, so split it");
    }
    String name = row.name("name");
    Rows job = latest.get(name);
    if (job == null
        || !row.has("role")
        || job.roles.isEmpty()
        || !job.roles.add(row.text("role"))) {
      Set<String> roles = row.has("role") ? new HashSet<>(Set.of(row.text("role"))) : Set.of();
      job = new Rows(new ArrayList<>(1), roles, arrival(row));
      jobs.add(job);
      latest.put(name, job);
    }
    job.rows.add(row);
  }

  private Duration arrival(CsvRow row) {
    TimeCells.Moment moment = TimeCells.moment(row, "arrival");
    if (!jobs.isEmpty() && moment.dated() != dated) {
      throw row.fault(
          "arrival",
          "line %d has %s, so write all arrivals that way"
              .formatted(jobs.element().rows.get(0).line(), dated ? "a date" : "no date"));
    }
    dated = moment.dated();
    return moment.time();
  }

  Trace finish() {
    if (jobs.isEmpty()) {
      throw file.fault(
          0, "no job ran; check the file" + (counts.isEmpty() ? "" : ". " + notes().get(0)));
    }
    SpreadsheetChecks.check(jobs.stream().map(job -> job.rows.get(0)).toList());
    Duration zero =
        dated
            ? jobs.stream().map(Rows::arrival).min(Duration::compareTo).orElseThrow()
            : Duration.ZERO;
    Set<String> taken = new HashSet<>(latest.keySet());
    latest.clear();
    Map<String, Integer> uses = new HashMap<>();
    List<TraceJob> made = new ArrayList<>();
    // Rows are dropped as their jobs are made, so that both are never in memory at once.
    while (!jobs.isEmpty()) {
      Rows job = jobs.remove();
      CsvRow first = job.rows.get(0);
      if (TimeCells.length(first, "duration").isZero()) {
        note(Note.NO_LENGTH, first);
      }
      made.add(JobRows.job(job.rows, uniqueName(first, uses, taken), since(zero, job)));
    }
    return new Trace(made, notes());
  }

  private static Duration since(Duration zero, Rows job) {
    Duration arrival = job.arrival.minus(zero);
    if (arrival.compareTo(Durations.LONGEST) > 0) {
      throw job.rows.get(0).fault("arrival", "write a date within 100 years of the earliest");
    }
    return arrival;
  }

  private String uniqueName(CsvRow row, Map<String, Integer> uses, Set<String> taken) {
    String name = row.name("name");
    int use = uses.merge(name, 1, Integer::sum);
    if (use == 1) {
      return name;
    }
    note(Note.REPEATED_NAME, row);
    while (!taken.add(name + "#" + use)) {
      use = uses.merge(name, 1, Integer::sum);
    }
    return name + "#" + use;
  }

  private List<String> notes() {
    return counts.entrySet().stream()
        .map(
            each ->
                "Jobs %s: %d, the first on line %d"
                    .formatted(each.getKey().text, each.getValue().jobs, each.getValue().firstLine))
        .toList();
  }
}
