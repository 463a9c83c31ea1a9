package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Streams;
import dev.berth.core.model.Node;
import dev.berth.formats.config.Policy;
import dev.berth.formats.trace.JobTrace;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.Dispatcher;
import dev.berth.queue.Queues;
import dev.berth.simulator.replay.Simulation;
import dev.berth.simulator.replay.SimulationResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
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

  @Mixin private PolicyOptions policies;

  @Mixin private PluginOptions plugins;

  @Mixin private ClusterOptions cluster;

  @Mixin private WorkloadOptions workload;

  @Mixin private ModelOptions model;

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
    model.applyTo(builder, workload.seed(model.drawsFailures()));
    policies.read(plugins).forEach(builder::policy);
    List<Node> nodes = cluster.nodes(policies.files.values());
    List<TraceJob> jobs =
        workload.jobs(nodes, note -> spec.commandLine().getErr().println("berth: " + note));
    List<Node> used =
        workload.isGenerated() ? nodes : cluster.fittedTo(jobs, nodes, workload.load());
    builder.nodes(used).jobs(jobs);
    policies.files.forEach(
        (file, policy) ->
            warnings(policy, used)
                .forEach(
                    line -> spec.commandLine().getErr().println("berth: " + file + ": " + line)));
    if (!model.trueRuntimes) {
      policies.checkRuntimes(jobs);
    }
    if (mapAt != null) {
      builder.mapAt(TimeOption.parse("--map-at", mapAt));
    }
    OutputFiles files =
        new OutputFiles(
            Streams.concat(
                Stream.ofNullable(cluster.nodeFile),
                workload.files(),
                policies.files.keySet().stream()));
    Map<Path, Function<SimulationResult, OutputFiles.Content>> outputs = outputs(jobs, files);

    SimulationResult result = builder.build().run(new ProgressPrinter(spec.commandLine().getErr()));
    outputs.forEach((file, content) -> files.write(file, content.apply(result)));
    if (output.json) {
      result.writeJson(spec.commandLine().getOut());
    } else {
      result.writeText(spec.commandLine().getOut());
    }
  }

  private static List<String> warnings(Policy policy, List<Node> nodes) {
    Queues queues = Queues.of(policy.queues());
    nodes.forEach(Dispatcher.builder().queues(queues).build()::putNode);
    return queues.warnings();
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
}
