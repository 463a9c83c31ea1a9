package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import dev.berth.core.model.Node;
import dev.berth.formats.config.Policy;
import dev.berth.formats.internal.text.Durations;
import dev.berth.formats.trace.JobTrace;
import dev.berth.formats.trace.TraceJob;
import dev.berth.simulator.replay.SimulatedPolicy;
import dev.berth.simulator.replay.Simulation;
import dev.berth.simulator.replay.SimulationResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "simulate",
    description = "Replays arrivals and departures under several policies, side by side.",
    sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class SimulateCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Option(
      names = "--policy",
      paramLabel = "NAME|FILE",
      defaultValue = "spread,default,berth,fair-share",
      completionCandidates = StockNames.class,
      description =
          "Policy files, or any of ${COMPLETION-CANDIDATES}. Repeat it, or use commas. Default:"
              + " ${DEFAULT-VALUE}.")
  private List<String> policyArguments;

  @Mixin private PluginOptions plugins;

  @Mixin private WorkloadOptions workload;

  @Mixin private ResultOptions output;

  @Option(
      names = "--map-at",
      paramLabel = "TIME",
      description = "The moment that the map shows, such as 36h. Default: the peak of demand.")
  private @Nullable String mapAt;

  @Option(
      names = "--csv",
      paramLabel = "FOLDER",
      description = "Write summary.csv, timeline.csv and outcomes.csv there.")
  private @Nullable Path csvFolder;

  @Option(
      names = "--write-jobs",
      paramLabel = "CSV",
      description = "Write the jobs in the form that --jobs reads.")
  private @Nullable Path jobsOut;

  private final Map<Path, Policy> policyFiles = new LinkedHashMap<>();

  @Override
  public Integer call() throws IOException {
    try {
      simulate();
      return ExitCode.OK;
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
  }

  private void simulate() throws IOException {
    Simulation.Builder builder = Simulation.builder();
    checkArgument(
        jobsOut == null || !workload.isOpenb(),
        "--write-jobs does not convert openb files; replay them with --pods");
    policies().forEach(builder::policy);
    List<Node> nodes = workload.nodes(policyFiles.values());
    List<TraceJob> jobs = workload.jobs(nodes);
    builder.nodes(nodes).jobs(workload.asSubmitted(jobs));
    if (mapAt != null) {
      builder.mapAt(
          Durations.parse(mapAt)
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(
                          "--map-at is \"" + mapAt + "\"; use a time such as 90m, 36h or 2d")));
    }
    OutputFiles files =
        new OutputFiles(Stream.concat(workload.files(), policyFiles.keySet().stream()));
    Map<Path, Function<SimulationResult, OutputFiles.Content>> outputs = outputs(jobs, files);

    SimulationResult result = builder.build().run(new ProgressPrinter(spec.commandLine().getErr()));
    outputs.forEach((file, content) -> files.write(file, content.apply(result)));
    if (output.json) {
      result.writeJson(spec.commandLine().getOut());
    } else {
      result.writeText(spec.commandLine().getOut());
    }
  }

  private List<SimulatedPolicy> policies() {
    Map<String, SimulatedPolicy> policies = new LinkedHashMap<>();
    for (String typed : policyArguments.stream().flatMap(SimulateCommand::split).toList()) {
      String stock = typed.toLowerCase(Locale.ROOT);
      if (SimulatedPolicy.stockNames().contains(stock)) {
        checkArgument(!policies.containsKey(stock), "policy \"%s\" appears twice; keep one", stock);
        policies.put(stock, SimulatedPolicy.stock(stock));
      } else {
        Path file = Path.of(typed);
        checkArgument(
            Files.isRegularFile(file),
            "policy \"%s\" is not a file; give a policy's path, or use one of %s",
            typed,
            String.join(", ", SimulatedPolicy.stockNames()));
        String name = PolicyNames.of(file, policies.keySet());
        Policy policy = Policy.read(file, plugins.catalog());
        policyFiles.put(file, policy);
        policies.put(name, SimulatedPolicy.of(name, policy));
      }
    }
    return List.copyOf(policies.values());
  }

  private static Stream<String> split(String argument) {
    return Files.isRegularFile(Path.of(argument))
        ? Stream.of(argument)
        : Splitter.on(',').trimResults().splitToStream(argument);
  }

  private Map<Path, Function<SimulationResult, OutputFiles.Content>> outputs(
      List<TraceJob> jobs, OutputFiles files) {
    Map<Path, Function<SimulationResult, OutputFiles.Content>> outputs = new LinkedHashMap<>();
    if (output.report != null) {
      outputs.put(files.check(output.report), result -> result::writeHtml);
    }
    if (csvFolder != null) {
      outputs.put(files.check(csvFolder.resolve("summary.csv")), result -> result::writeSummaryCsv);
      outputs.put(
          files.check(csvFolder.resolve("timeline.csv")), result -> result::writeTimelineCsv);
      outputs.put(
          files.check(csvFolder.resolve("outcomes.csv")), result -> result::writeOutcomesCsv);
    }
    if (jobsOut != null) {
      outputs.put(files.check(jobsOut), result -> out -> JobTrace.write(jobs, out));
    }
    return outputs;
  }

  static final class StockNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return SimulatedPolicy.stockNames().iterator();
    }
  }
}
