package dev.berth.benchmarks;

import dev.berth.formats.trace.OpenbTrace;
import dev.berth.simulator.pack.PackExperiment;
import dev.berth.simulator.pack.PackResult;
import dev.berth.simulator.pack.PackStrategy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * One run of {@code berth pack} on the default openb file, without reading it. Neither side forks,
 * and each starts by running both, so they are timed in the same warm JVM.
 */
@State(Scope.Thread)
@Fork(0)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 6, time = 1)
public class PackingBenchmark extends Timed {
  private static final String VARIABLE = "OPENB_DIR";
  private static final Path FOLDER =
      Path.of(System.getenv().getOrDefault(VARIABLE, "../shared/data/openb"));
  private static final Path NODES = FOLDER.resolve("openb_node_list_gpu_node.csv");
  private static final Path PODS = FOLDER.resolve("openb_pod_list_default.csv");
  private static final int WARMING_RUNS = 3;
  private static final long SEED = 42;

  private PackExperiment experiment;

  /** Says which file is missing, if one is. */
  static Optional<String> obstacle() {
    return Stream.of(NODES, PODS)
        .filter(file -> !Files.isRegularFile(file))
        .findFirst()
        .map(
            file ->
                "%s is missing; set %s to a folder with the openb files (see docs/packing.md)"
                    .formatted(file, VARIABLE));
  }

  @Setup
  @Initializer
  public void warmBoth() {
    experiment = PackExperiment.of(OpenbTrace.readNodes(NODES), OpenbTrace.readPods(PODS));
    for (int run = 0; run < WARMING_RUNS; run++) {
      berth();
      bestFit();
    }
  }

  @Benchmark
  public PackResult berth() {
    return experiment.run(PackStrategy.named("berth"), SEED);
  }

  @Benchmark
  public PackResult bestFit() {
    return experiment.run(PackStrategy.named("best-fit"), SEED);
  }
}
