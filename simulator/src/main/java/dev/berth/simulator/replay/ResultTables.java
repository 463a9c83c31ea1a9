package dev.berth.simulator.replay;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Gpu;
import dev.berth.formats.internal.text.Unit;
import dev.berth.simulator.internal.report.Table;
import dev.berth.simulator.internal.report.TextTables;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The tables that the text and the page both show, with a column for each policy. */
final class ResultTables {
  private static final int MAX_GROUPS = 20;
  private static final int MAX_REASONS = 6;

  private static final List<Metric> OF_WINDOW =
      List.of(
          Metric.MEAN_COMPLETION,
          Metric.P95_COMPLETION,
          Metric.MEAN_SLOWDOWN,
          Metric.P95_SLOWDOWN,
          Metric.ALLOCATED_IN_WINDOW,
          Metric.GOODPUT);

  /** Their rows are left out while they are zero. */
  private static final Set<Metric> RARE =
      Set.of(
          Metric.REJECTED,
          Metric.UNFINISHED,
          Metric.MOVES,
          Metric.FAILURES,
          Metric.FAILED,
          Metric.HELD);

  private final SimulationResult result;

  ResultTables(SimulationResult result) {
    this.result = result;
  }

  String text() {
    List<Table> tables = new ArrayList<>(List.of(summary(), window(), bySize()));
    tables.addAll(breakdowns());
    tables.removeIf(table -> table.rows().isEmpty());
    return TextTables.render(headline(), result.names(), tables, warnings());
  }

  String headline() {
    ReplayInput input = result.input();
    return Unit.count(input.jobs().size(), "job")
        + " on "
        + Unit.count(input.nodes().size(), "node")
        + " with "
        + Unit.count(input.capacity() / Gpu.WHOLE, "card")
        + result.offeredLoad().stream()
            .mapToObj(load -> String.format(Locale.ROOT, ", at an offered load of %.2f", load))
            .findAny()
            .orElse("");
  }

  /** Means leave out the jobs that did not finish, so these warnings name them. */
  List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    for (PolicyResult policy : result.policies()) {
      List<JobResult> lost =
          policy.jobs().stream().filter(job -> job.state() != JobResult.State.FINISHED).toList();
      if (!lost.isEmpty()) {
        warnings.add(
            "Under %s, the waits leave out %s that did not finish, such as %s: %s"
                .formatted(
                    policy.name(),
                    Unit.count(lost.size(), "job"),
                    lost.get(0).job().gang().name(),
                    lost.get(0).reason().map(Reason::message).orElse("no reason was given")));
      }
    }
    return warnings;
  }

  Table summary() {
    List<Table.Row> rows =
        Stream.of(Metric.values())
            .filter(metric -> !OF_WINDOW.contains(metric))
            .filter(metric -> !RARE.contains(metric) || row(metric).largest() > 0)
            .map(this::row)
            .toList();
    return new Table("Summary", "Over the whole run.", rows, false);
  }

  Table window() {
    double from = (double) result.windowStart().minus(result.start()).toMillis() / 1000;
    double to = (double) result.windowEnd().minus(result.start()).toMillis() / 1000;
    List<String> ends =
        Unit.SECONDS.format(List.of(OptionalDouble.of(from), OptionalDouble.of(to)));
    return new Table(
        "In the window from %s to %s after the first arrival".formatted(ends.get(0), ends.get(1)),
        "For the %s that arrived then. Slowdown is completion time over duration."
            .formatted(Unit.count(result.jobsInWindow(), "job")),
        OF_WINDOW.stream().map(this::row).toList(),
        false);
  }

  private Table.Row row(Metric metric) {
    return row(metric.label, "", metric.unit, policy -> policy.get(metric));
  }

  List<Table> breakdowns() {
    List<Table> tables = new ArrayList<>();
    tables.add(byGroup("queue", PolicyResult::waitsByQueue));
    if (result.input().jobs().stream()
        .anyMatch(job -> !job.gang().tenant().orElse("").equals(job.gang().queue()))) {
      tables.add(byGroup("tenant", PolicyResult::waitsByTenant));
    }
    tables.add(byGroup("user", PolicyResult::waitsByUser));
    tables.add(fairShares());
    tables.add(locality());
    tables.add(reasons());
    return tables.stream().filter(table -> !table.rows().isEmpty()).toList();
  }

  Table bySize() {
    Map<String, Integer> counts = counts(PolicyResult::waitsBySize);
    List<Table.Row> rows = new ArrayList<>();
    for (JobSize size : JobSize.values()) {
      if (counts.containsKey(size.key)) {
        rows.add(meanWait(size.label, size.key, counts, PolicyResult::waitsBySize));
      }
    }
    return new Table(
        "Mean wait by job size", "A job's size is the cards of all its pods.", rows, true);
  }

  private Table byGroup(String kind, Function<PolicyResult, Map<String, Waits>> groups) {
    Map<String, Integer> counts = counts(groups);
    List<Table.Row> rows =
        counts.keySet().stream()
            .filter(group -> !group.isEmpty() || counts.size() > 1)
            .sorted(Comparator.comparing(group -> -counts.getOrDefault(group, 0)))
            .limit(MAX_GROUPS)
            .sorted()
            .map(group -> meanWait(shown(group), group, counts, groups))
            .toList();
    String part = counts.size() > MAX_GROUPS ? ", the " + MAX_GROUPS + " busiest" : "";
    return new Table(
        "Mean wait by " + kind + part, "Waits after an eviction count too.", rows, true);
  }

  private Map<String, Integer> counts(Function<PolicyResult, Map<String, Waits>> groups) {
    Map<String, Integer> counts = new TreeMap<>();
    for (PolicyResult policy : result.policies()) {
      groups.apply(policy).forEach((group, waits) -> counts.merge(group, waits.jobs(), Math::max));
    }
    return counts;
  }

  private Table.Row meanWait(
      String label,
      String group,
      Map<String, Integer> counts,
      Function<PolicyResult, Map<String, Waits>> groups) {
    return row(
        label,
        Unit.count(counts.getOrDefault(group, 0), "job"),
        Unit.SECONDS,
        policy ->
            Optional.ofNullable(groups.apply(policy).get(group)).stream()
                .mapToDouble(waits -> (double) waits.mean().toMillis() / 1000)
                .findAny());
  }

  private Table fairShares() {
    Map<String, Double> worst = new TreeMap<>();
    for (PolicyResult policy : result.policies()) {
      policy.fairShareReceived().forEach((team, share) -> worst.merge(team, share, Math::min));
    }
    List<Table.Row> rows =
        worst.entrySet().stream()
            .filter(entry -> worst.size() > 1)
            .sorted(Map.Entry.comparingByValue())
            .limit(MAX_GROUPS)
            .map(Map.Entry::getKey)
            .sorted()
            .map(team -> row(shown(team), "", Unit.PERCENT, p -> at(p.fairShareReceived(), team)))
            .toList();
    return new Table(
        "Fair share received" + (worst.size() > MAX_GROUPS ? ", the " + MAX_GROUPS + " worst" : ""),
        "While jobs wait: what a queue held of an even split of the cards in use.",
        rows,
        true);
  }

  private Table locality() {
    Map<String, Table.Row> rows = new LinkedHashMap<>();
    for (PolicyResult policy : result.policies()) {
      for (String level : policy.locality().keySet()) {
        rows.put(level, row("In one " + level, "", Unit.PERCENT, p -> at(p.locality(), level)));
      }
    }
    return new Table(
        "Locality", "Of the jobs that ended with several pods.", List.copyOf(rows.values()), true);
  }

  private Table reasons() {
    Map<ReasonCode, Double> largest = new EnumMap<>(ReasonCode.class);
    Map<ReasonCode, String> examples = new EnumMap<>(ReasonCode.class);
    for (PolicyResult policy : result.policies()) {
      policy.reasons().forEach((code, share) -> largest.merge(code, share, Math::max));
      policy.reasonExamples().forEach(examples::putIfAbsent);
    }
    List<Table.Row> rows =
        largest.entrySet().stream()
            .sorted(Map.Entry.<ReasonCode, Double>comparingByValue().reversed())
            .limit(MAX_REASONS)
            .map(Map.Entry::getKey)
            .map(
                code ->
                    row(
                        code.name(),
                        "as in: " + examples.get(code),
                        Unit.PERCENT,
                        policy -> OptionalDouble.of(policy.reasons().getOrDefault(code, 0.0))))
            .toList();
    return new Table(
        "Waiting time by reason", "The cause that the dispatcher last gave for a job.", rows, true);
  }

  private Table.Row row(
      String label, String note, Unit unit, Function<PolicyResult, OptionalDouble> value) {
    return new Table.Row(label, note, unit, result.policies().stream().map(value).toList());
  }

  static String shown(String group) {
    return group.isEmpty() ? "(none)" : group;
  }

  private static OptionalDouble at(Map<String, Double> values, String key) {
    Double value = values.get(key);
    return value == null ? OptionalDouble.empty() : OptionalDouble.of(value);
  }
}
