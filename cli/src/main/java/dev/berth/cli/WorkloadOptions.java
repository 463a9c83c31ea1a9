package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Node;
import dev.berth.formats.config.Policy;
import dev.berth.formats.internal.scenario.ClusterReader;
import dev.berth.formats.internal.text.Durations;
import dev.berth.formats.trace.ClusterFile;
import dev.berth.formats.trace.JobTrace;
import dev.berth.formats.trace.OpenbTrace;
import dev.berth.formats.trace.TraceJob;
import dev.berth.simulator.replay.SyntheticWorkload;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a simulation's nodes and jobs come from. A bad option is an illegal argument. */
final class WorkloadOptions {
  private static final int DEFAULT_RACKS = 4;

  @Option(
      names = "--nodes",
      paramLabel = "FILE",
      description =
          "The cluster: openb's CSV, a scenario, a policy with cells or a HiveD configuration."
              + " Default: the first policy's cells, or else generated racks.")
  private @Nullable Path nodeFile;

  @Option(
      names = "--racks",
      paramLabel = "N",
      description = "Generate so many racks of eight 8-card nodes. Default: 4.")
  private @Nullable Integer racks;

  @Option(
      names = "--jobs",
      paramLabel = "CSV",
      description =
          "Jobs, with the columns name,arrival,duration,gpus and more. Default: generated.")
  private @Nullable Path jobFile;

  @Option(names = "--pods", paramLabel = "CSV", description = "An openb pod list, with its times.")
  private @Nullable Path podFile;

  @Option(
      names = "--speedup",
      paramLabel = "X",
      description = "Let jobs arrive so many times as fast. They run as long as before.")
  private double speedup = 1;

  @Option(
      names = "--movable",
      description = "Let every job be moved to make room for one that waits.")
  private boolean movable;

  @Option(
      names = "--checkpoint",
      paramLabel = "TIME",
      description = "Let jobs that state no interval save their work this often, such as 30m.")
  private @Nullable String checkpoint;

  @Option(
      names = "--count",
      paramLabel = "N",
      description = "Generate so many jobs. Default: 1000.")
  private @Nullable Integer count;

  @Option(
      names = "--load",
      paramLabel = "X",
      description = "The generated work over the cluster's capacity. Default: 0.85.")
  private @Nullable Double load;

  @Option(
      names = "--teams",
      split = ",",
      paramLabel = "NAME",
      description =
          "The generated jobs' queues and tenants. Default: research,speech,vision,product.")
  private @Nullable List<String> teams;

  @Option(names = "--seed", paramLabel = "N", description = "The generator's seed. Default: 1.")
  private @Nullable Long seed;

  Stream<Path> files() {
    return Stream.of(nodeFile, jobFile, podFile).filter(Objects::nonNull);
  }

  boolean isOpenb() {
    return podFile != null;
  }

  List<Node> nodes(Collection<Policy> policies) {
    if (nodeFile != null) {
      checkArgument(racks == null, "--nodes and --racks both give the cluster; keep one");
      return ClusterFile.read(nodeFile);
    }
    if (racks != null) {
      return SyntheticWorkload.cluster(racks);
    }
    List<Node> generated = SyntheticWorkload.cluster(DEFAULT_RACKS);
    Set<String> names = generated.stream().map(Node::name).collect(Collectors.toSet());
    // Skips policies whose cells are made fromNodes: they only name the generated nodes again.
    return policies.stream()
        .map(policy -> ClusterReader.nodesOf(policy.cells(generated)))
        .filter(nodes -> nodes.stream().anyMatch(node -> !names.contains(node.name())))
        .findFirst()
        .orElse(generated);
  }

  List<TraceJob> jobs(List<Node> nodes) {
    checkArgument(speedup >= 0.001 && speedup <= 1e9, "--speedup is %s; use 0.001 to 1e9", speedup);
    Duration interval = checkpoint == null ? null : interval(checkpoint);
    return jobsAsGiven(nodes).stream()
        .map(
            job ->
                job.withArrival(
                    Duration.ofMillis(Math.round((double) job.arrival().toMillis() / speedup))))
        .map(
            job ->
                interval == null || job.checkpoint().isPresent()
                    ? job
                    : job.withCheckpoint(interval))
        .toList();
  }

  /** Apart from {@link #jobs}, since a file of jobs cannot say that they are movable. */
  List<TraceJob> asSubmitted(List<TraceJob> jobs) {
    return movable
        ? jobs.stream()
            .map(job -> job.withGang(job.gang().toBuilder().movable(true).build()))
            .toList()
        : jobs;
  }

  private Duration interval(String text) {
    return Durations.parse(text)
        .filter(time -> time.toMillis() > 0)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "--checkpoint is \"" + text + "\"; use a time above zero, such as 30m or 2h"));
  }

  private List<TraceJob> jobsAsGiven(List<Node> nodes) {
    checkArgument(
        jobFile == null || podFile == null, "--jobs and --pods both give the jobs; keep one");
    checkArgument(
        (jobFile == null && podFile == null)
            || Stream.of(count, load, teams, seed).allMatch(Objects::isNull),
        "--count, --load, --teams and --seed shape generated jobs; leave them out with a file");
    if (jobFile != null) {
      return JobTrace.read(jobFile);
    }
    if (podFile != null) {
      return OpenbTrace.readJobs(podFile);
    }
    SyntheticWorkload workload = SyntheticWorkload.create();
    if (count != null) {
      workload.jobs(count);
    }
    if (load != null) {
      workload.load(load);
    }
    if (teams != null) {
      workload.teams(teams.stream().map(String::strip).toList());
    }
    if (seed != null) {
      workload.seed(seed);
    }
    return workload.generate(nodes);
  }
}
