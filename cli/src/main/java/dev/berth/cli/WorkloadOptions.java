package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import dev.berth.core.model.Node;
import dev.berth.formats.trace.OpenbTrace;
import dev.berth.formats.trace.Trace;
import dev.berth.formats.trace.TraceJob;
import dev.berth.formats.trace.TraceReader;
import dev.berth.simulator.replay.SyntheticWorkload;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a simulation's jobs come from. A bad option is an illegal argument. */
final class WorkloadOptions {
  @Option(
      names = "--jobs",
      paramLabel = "FILE",
      description =
          "Jobs: Berth's CSV, an ITP or Philly trace, the output of sacct -P, or the Standard"
              + " Workload Format. Default: generated.")
  private @Nullable Path jobFile;

  @Option(
      names = "--columns",
      split = ",",
      paramLabel = "FIELD=COLUMN",
      description =
          "Read --jobs from any table, as in arrival=submit_time,duration=minutes:m,gpus=gpu_num.")
  private List<String> columns = new ArrayList<>();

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
      description =
          "The offered load. It paces generated jobs, by default at 0.85, and sizes the"
              + " cluster for those of a file.")
  private @Nullable Double load;

  @Option(
      names = "--teams",
      split = ",",
      paramLabel = "NAME",
      description =
          "The generated jobs' queues and tenants. Default: research,speech,vision,product.")
  private @Nullable List<String> teams;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "The seed of generated jobs and of failures. Default: 1.")
  private @Nullable Long seed;

  Stream<Path> files() {
    return Stream.of(jobFile, podFile).filter(Objects::nonNull);
  }

  boolean isOpenb() {
    return podFile != null;
  }

  boolean isGenerated() {
    return jobFile == null && podFile == null;
  }

  OptionalDouble load() {
    return load == null ? OptionalDouble.empty() : OptionalDouble.of(load);
  }

  long seed(boolean drawsFailures) {
    checkArgument(
        isGenerated() || ((seed == null || drawsFailures) && count == null && teams == null),
        "--count, --teams and --seed shape generated jobs; leave them out with a file");
    return seed == null ? 1 : seed;
  }

  List<TraceJob> jobs(List<Node> nodes, Consumer<String> notes) {
    checkArgument(speedup >= 0.001 && speedup <= 1e9, "--speedup is %s; use 0.001 to 1e9", speedup);
    Duration interval =
        checkpoint == null ? null : TimeOption.parsePositive("--checkpoint", checkpoint);
    return jobsAsGiven(nodes, notes).stream()
        .map(
            job ->
                job.withArrival(
                    Duration.ofMillis(Math.round((double) job.arrival().toMillis() / speedup))))
        .map(
            job ->
                interval == null || job.checkpoint().isPresent()
                    ? job
                    : job.withCheckpoint(interval))
        .map(job -> movable ? job.withGang(job.gang().toBuilder().movable(true).build()) : job)
        .toList();
  }

  private TraceReader reader(List<Node> nodes) {
    TraceReader reader = TraceReader.create().cardsPerPod(usualCards(nodes));
    for (String text : columns) {
      List<String> parts = Splitter.on('=').limit(2).splitToList(text);
      checkArgument(
          parts.size() == 2,
          "--columns has \"%s\"; write a field and its column, as in arrival=submit_time",
          text);
      reader = reader.column(parts.get(0), parts.get(1));
    }
    return reader;
  }

  /** The size of the nodes that have the most cards among them. */
  private static int usualCards(List<Node> nodes) {
    Map<Integer, Integer> cardsBySize = new TreeMap<>();
    nodes.forEach(node -> cardsBySize.merge(node.gpus().size(), node.gpus().size(), Integer::sum));
    return Math.max(
        1, Collections.max(cardsBySize.entrySet(), Map.Entry.comparingByValue()).getKey());
  }

  private List<TraceJob> jobsAsGiven(List<Node> nodes, Consumer<String> notes) {
    checkArgument(
        jobFile == null || podFile == null, "--jobs and --pods both give the jobs; keep one");
    checkArgument(jobFile != null || columns.isEmpty(), "--columns maps a file; add --jobs");
    if (jobFile != null) {
      Trace trace = reader(nodes).read(jobFile);
      trace.notes().forEach(notes);
      return trace.jobs();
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
