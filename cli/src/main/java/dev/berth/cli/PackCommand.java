package dev.berth.cli;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.formats.InputException;
import dev.berth.formats.config.Policy;
import dev.berth.formats.internal.text.JsonText;
import dev.berth.formats.trace.OpenbTrace;
import dev.berth.simulator.pack.PackComparison;
import dev.berth.simulator.pack.PackExperiment;
import dev.berth.simulator.pack.PackResult;
import dev.berth.simulator.pack.PackStrategy;
import dev.berth.simulator.pack.PodClass;
import dev.berth.simulator.replay.SimulatedPolicy;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "pack",
    description = "Measures how full each strategy packs a cluster.",
    sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class PackCommand implements Runnable {
  private static final int MAX_SEEDS = 1000;

  private record Figure(String key, String label, Function<PackResult, OptionalDouble> value) {
    static Figure placed(String key, String label, PodClass pods) {
      return new Figure(key, label + " pods placed", result -> result.placed(pods));
    }

    @Nullable BigDecimal of(PackResult result) {
      OptionalDouble percent = value.apply(result);
      return percent.isEmpty()
          ? null
          : BigDecimal.valueOf(percent.getAsDouble()).setScale(2, RoundingMode.HALF_UP);
    }
  }

  private static final List<Figure> FIGURES =
      List.of(
          new Figure(
              "allocatedAt100",
              "GPUs allocated at 100% demand",
              result -> OptionalDouble.of(result.allocatedAt100())),
          new Figure(
              "allocatedAt130",
              "GPUs allocated at 130% demand",
              result -> OptionalDouble.of(result.allocatedAt130())),
          Figure.placed("placedCpuOnly", "CPU-only", PodClass.CPU_ONLY),
          Figure.placed("placedSharedGpu", "Shared-GPU", PodClass.SHARED_GPU),
          Figure.placed("placed1Gpu", "1-GPU", PodClass.ONE_GPU),
          Figure.placed("placedMultiGpu", "Multi-GPU", PodClass.MULTI_GPU),
          Figure.placed("placed8Gpu", "8-GPU", PodClass.EIGHT_GPU));

  @Spec private CommandSpec spec;

  @Option(
      names = "--nodes",
      required = true,
      paramLabel = "CSV",
      description = "The cluster, with the columns sn,cpu_milli,memory_mib,gpu,model.")
  private Path nodeFile;

  @Option(
      names = "--pods",
      required = true,
      paramLabel = "CSV",
      description =
          "The workload, with the columns name,cpu_milli,memory_mib,num_gpu,gpu_milli and"
              + " optionally gpu_spec.")
  private Path podFile;

  @Option(
      names = "--strategy",
      split = ",",
      paramLabel = "NAME",
      completionCandidates = StrategyNames.class,
      description = "Any of ${COMPLETION-CANDIDATES}. Default: best-fit, unless there is a policy.")
  private @Nullable List<String> strategyNames;

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      description = "Compare the scores of this policy file too. May be repeated.")
  private List<Path> policyFiles = new ArrayList<>();

  @Mixin private PluginOptions plugins;

  @Option(
      names = "--seeds",
      defaultValue = "10",
      paramLabel = "N",
      description = "The number of runs to average. Default: ${DEFAULT-VALUE}.")
  private int seeds;

  @Mixin private ResultOptions output;

  @Override
  public void run() {
    if (seeds < 1 || seeds > MAX_SEEDS) {
      throw new ParameterException(
          spec.commandLine(), "--seeds is " + seeds + "; use 1 to " + MAX_SEEDS);
    }
    Map<String, PackStrategy> strategies = strategies();
    PackExperiment experiment = experiment();
    OutputFiles outputs =
        new OutputFiles(Stream.concat(Stream.of(nodeFile, podFile), policyFiles.stream()));
    Path report = output.report;
    if (report != null) {
      outputs.check(report);
    }
    PackComparison comparison =
        experiment.compare(strategies, seeds, new ProgressPrinter(spec.commandLine().getErr()));
    if (report != null) {
      outputs.write(report, comparison::writeHtml);
    }
    Map<String, PackResult> results = comparison.results();
    if (output.json) {
      printJson(results);
    } else {
      printTable(results);
    }
  }

  private Map<String, PackStrategy> strategies() {
    Map<String, PackStrategy> strategies = new LinkedHashMap<>();
    List<String> names =
        Objects.requireNonNullElse(
            strategyNames, policyFiles.isEmpty() ? List.of("best-fit") : List.of());
    // A lone comma splits into no names, and is then reported like any unknown one.
    for (String typed : strategyNames != null && names.isEmpty() ? List.of("") : names) {
      String name = typed.strip().toLowerCase(Locale.ROOT);
      if (!PackStrategy.names().contains(name) && SimulatedPolicy.stockNames().contains(name)) {
        throw new ParameterException(
            spec.commandLine(),
            "\"%s\" decides which job goes next, and in pack no pod waits; try it with simulate, or use one of %s"
                .formatted(name, String.join(", ", PackStrategy.names())));
      }
      try {
        strategies.put(name, PackStrategy.named(name));
      } catch (IllegalArgumentException e) {
        throw new ParameterException(spec.commandLine(), e.getMessage(), e);
      }
    }
    for (Path file : policyFiles) {
      Policy policy = Policy.read(file, plugins.catalog());
      strategies.put(PolicyNames.of(file, strategies.keySet()), workload -> policy.profile());
    }
    return strategies;
  }

  private PackExperiment experiment() {
    List<Node> nodes = OpenbTrace.readNodes(nodeFile);
    List<Pod> pods = OpenbTrace.readPods(podFile);
    try {
      return PackExperiment.of(nodes, pods);
    } catch (IllegalArgumentException e) {
      throw new InputException(
          nodeFile + " with " + podFile, 0, "", String.valueOf(e.getMessage()));
    }
  }

  private void printJson(Map<String, PackResult> results) {
    Map<String, Object> strategies = new LinkedHashMap<>();
    results.forEach(
        (name, result) -> {
          Map<String, @Nullable BigDecimal> figures = new LinkedHashMap<>();
          FIGURES.forEach(figure -> figures.put(figure.key(), figure.of(result)));
          strategies.put(name, figures);
        });
    JsonText.print(spec.commandLine().getOut(), Map.of("strategies", strategies));
  }

  private void printTable(Map<String, PackResult> results) {
    printRow(
        seeds == 1 ? "Percent, one seed" : "Percent, mean of " + seeds + " seeds",
        List.copyOf(results.keySet()),
        results.keySet());
    for (Figure figure : FIGURES) {
      printRow(
          figure.label(),
          results.values().stream()
              .map(result -> Objects.toString(figure.of(result), "-"))
              .toList(),
          results.keySet());
    }
  }

  private void printRow(String label, List<String> cells, Set<String> columns) {
    PrintWriter out = spec.commandLine().getOut();
    out.printf("%-30s", label);
    Iterator<String> cell = cells.iterator();
    for (String column : columns) {
      out.printf(" %" + Math.max(10, column.length()) + "s", cell.next());
    }
    out.println();
  }

  static final class StrategyNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return PackStrategy.names().iterator();
    }
  }
}
