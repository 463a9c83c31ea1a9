package dev.berth.simulator.pack;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;
import dev.berth.formats.internal.page.ClusterMap;
import dev.berth.formats.internal.text.Unit;
import dev.berth.simulator.internal.report.LineChart;
import dev.berth.simulator.internal.report.Page;
import dev.berth.simulator.internal.report.Table;
import java.io.IOException;
import java.io.Writer;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Function;

/** Several strategies' means over the same seeds. Immutable. */
public final class PackComparison {
  private static final int CLOSE_UP_FROM = 85;
  private static final List<PodClass> MAP_CLASSES =
      List.of(PodClass.SHARED_GPU, PodClass.ONE_GPU, PodClass.MULTI_GPU, PodClass.EIGHT_GPU);

  private final List<Node> nodes;
  private final int seeds;
  private final Map<String, PackResult> results;
  private final List<List<NodeView>> endStates;

  PackComparison(
      List<Node> nodes,
      int seeds,
      Map<String, PackResult> results,
      List<List<NodeView>> endStates) {
    this.nodes = nodes;
    this.seeds = seeds;
    this.results = Collections.unmodifiableMap(results);
    this.endStates = endStates;
  }

  /** By strategy, in the order given. */
  public Map<String, PackResult> results() {
    return results;
  }

  /**
   * Writes one page, to be stored as UTF-8, that has no scripts and loads nothing. The writer stays
   * open.
   */
  public void writeHtml(Writer out) throws IOException {
    long cards = nodes.stream().mapToLong(node -> node.gpus().size()).sum();
    Page page =
        new Page(
            "Berth packing",
            "Pods arrive on %s with %s until they ask for 130%% of them. None leaves. %s."
                .formatted(
                    Unit.count(nodes.size(), "node"),
                    Unit.count(cards, "card"),
                    seeds == 1 ? "One seed" : "Means of " + seeds + " seeds"),
            List.copyOf(results.keySet()));
    page.chart("Allocation against arrived demand", "Both in percent of all cards.", curves(0));
    page.chart(
        "As the cluster fills",
        "The same, from " + CLOSE_UP_FROM + "% of arrived demand.",
        curves(CLOSE_UP_FROM));
    page.table(
        new Table(
            "Cards allocated",
            "Percent of all cards.",
            List.of(
                row("At 100% demand", result -> OptionalDouble.of(result.allocatedAt100())),
                row("At 130% demand", result -> OptionalDouble.of(result.allocatedAt130()))),
            true));
    page.table(
        new Table(
            "Pods placed",
            "Of those that arrived, by the cards that they ask for.",
            Arrays.stream(PodClass.values())
                .map(pods -> row(label(pods), result -> result.placed(pods)))
                .toList(),
            true));
    page.maps(
        "The cluster at the end of the first seed's run",
        new ClusterMap(
            ClusterMap.usualLevels(nodes),
            MAP_CLASSES.stream().map(PackComparison::label).toList(),
            held -> narrowestClass(held.pod()),
            held -> Resource.GPU.format(held.pod().requests().get(Resource.GPU)) + " gpu"),
        endStates);
    out.write(page.finish());
  }

  private LineChart curves(int from) {
    return LineChart.overPercent(
        from,
        results.values().stream()
            .map(PackResult::allocatedByDemand)
            .map(curve -> curve.subList(from, curve.size()))
            .toList());
  }

  private Table.Row row(String label, Function<PackResult, OptionalDouble> value) {
    return new Table.Row(
        label, "", Unit.FINE_PERCENT, results.values().stream().map(value).toList());
  }

  private static String narrowestClass(Pod pod) {
    return MAP_CLASSES.stream()
        .filter(pods -> pods.includes(pod))
        .max(Comparator.naturalOrder())
        .map(PackComparison::label)
        .orElse("");
  }

  private static String label(PodClass pods) {
    return switch (pods) {
      case CPU_ONLY -> "No card";
      case SHARED_GPU -> "Part of a card";
      case ONE_GPU -> "1 card";
      case MULTI_GPU -> "Several cards";
      case EIGHT_GPU -> "8 cards";
    };
  }
}
