package dev.berth.simulator.replay;

import static java.util.Objects.requireNonNull;

import dev.berth.formats.internal.page.ClusterMap;
import dev.berth.formats.internal.text.Unit;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.model.Gang;
import dev.berth.simulator.internal.report.LineChart;
import dev.berth.simulator.internal.report.Page;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;

/** Lays out the report of a simulation. */
final class ResultPage {
  private final SimulationResult result;

  ResultPage(SimulationResult result) {
    this.result = result;
  }

  String html() {
    ResultTables tables = new ResultTables(result);
    Page page = new Page("Berth simulation", tables.headline(), result.names());
    tables.warnings().forEach(page::warning);
    List<Waits> waits = result.policies().stream().flatMap(p -> p.waits().stream()).toList();
    if (!waits.isEmpty()) {
      page.chart(
          "Distribution of waits",
          "Percent of the finished jobs that waited at most so long. Higher is better.",
          distribution(waits));
      page.table(tables.bySize());
    }
    page.table(tables.summary());
    page.table(tables.window());
    page.chart(
        "Cards allocated",
        "Percent of all cards that pods hold." + (isCutShort() ? " A long tail is left out." : ""),
        overTime(PolicyResult::allocatedOverTime));
    page.chart(
        "Fragmentation",
        "Percent of all cards that are free on partly used nodes.",
        overTime(PolicyResult::fragmentedOverTime));
    page.chart(
        "Backlog",
        "Cards that waiting jobs ask for, in percent of all cards.",
        overTime(PolicyResult::backlogOverTime));
    if (result.policies().stream().anyMatch(policy -> policy.get(Metric.HELD).orElse(0) > 0)) {
      page.chart(
          "Held room",
          "Percent of all cards that stand idle, reserved for a job that waits.",
          overTime(PolicyResult::heldOverTime));
    }
    page.maps(
        "The cluster after "
            + Unit.SECONDS.format(
                (double) (result.input().mapAt() - result.input().start()) / 1000),
        map(),
        result.policies().stream().map(PolicyResult::map).toList());
    tables.breakdowns().forEach(page::table);
    return page.finish();
  }

  private LineChart distribution(List<Waits> all) {
    long longest = all.stream().mapToLong(w -> w.percentile(100).toSeconds()).max().orElseThrow();
    return LineChart.overWaits(
        (double) longest + 1,
        result.policies().stream()
            .map(PolicyResult::waits)
            .<DoubleUnaryOperator>map(
                waits -> seconds -> waits.map(each -> each.percentWithin(seconds)).orElse(0.0))
            .toList());
  }

  /** Those with the most card time come first, since only the first few get a colour. */
  private List<String> teamsBySize() {
    Map<String, Double> cardTime = new TreeMap<>();
    for (TraceJob job : result.input().jobs()) {
      double work = (double) ReplayInput.cards(job.gang()) * (double) job.duration().toMillis();
      cardTime.merge(ResultTables.shown(ReplayInput.team(job.gang())), work, Double::sum);
    }
    return cardTime.entrySet().stream()
        .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
        .map(Map.Entry::getKey)
        .toList();
  }

  private boolean isCutShort() {
    Duration shown =
        result.step().multipliedBy(result.policies().get(0).allocatedOverTime().size());
    return result.policies().stream()
        .anyMatch(policy -> policy.get(Metric.MAKESPAN).orElse(0) > (double) shown.toSeconds() + 1);
  }

  private LineChart overTime(Function<PolicyResult, List<Double>> series) {
    double step = (double) result.step().toMillis() / 1000;
    List<List<Double>> lines = result.policies().stream().map(series).toList();
    return LineChart.overTime(step, lines);
  }

  /** Colours say whose job it is, or how large if all are one team's. */
  private ClusterMap map() {
    List<Gang> gangs = result.input().jobs().stream().map(TraceJob::gang).toList();
    boolean byTeam = gangs.stream().map(ReplayInput::team).distinct().count() > 1;
    Function<Gang, String> kind =
        byTeam
            ? gang -> ResultTables.shown(ReplayInput.team(gang))
            : gang -> JobSize.of(gang).label;
    Map<String, Gang> owners = new HashMap<>();
    gangs.forEach(gang -> gang.members().forEach(member -> owners.put(member.pod().name(), gang)));
    List<String> kinds =
        byTeam
            ? teamsBySize()
            : gangs.stream()
                .map(JobSize::of)
                .filter(size -> size != JobSize.NONE)
                .distinct()
                .sorted()
                .map(size -> size.label)
                .toList();
    return new ClusterMap(
        result.input().levels(),
        kinds,
        held -> kind.apply(requireNonNull(owners.get(held.pod().name()))),
        held -> requireNonNull(owners.get(held.pod().name())).name());
  }
}
