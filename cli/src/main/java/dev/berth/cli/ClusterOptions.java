package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.formats.config.Policy;
import dev.berth.formats.internal.scenario.ClusterReader;
import dev.berth.formats.trace.ClusterFile;
import dev.berth.formats.trace.TraceJob;
import dev.berth.simulator.replay.OfferedLoad;
import dev.berth.simulator.replay.SyntheticWorkload;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a simulation's nodes come from. A bad option is an illegal argument. */
final class ClusterOptions {
  private static final int DEFAULT_RACKS = 4;
  private static final int DEFAULT_CARDS = 8;
  private static final int MAX_NODES = 50_000;

  @Option(
      names = "--nodes",
      paramLabel = "FILE",
      description =
          "The cluster: openb's CSV, a scenario, a policy with cells or a HiveD configuration."
              + " Default: the first policy's cells, or else generated racks.")
  @Nullable Path nodeFile;

  @Option(
      names = "--racks",
      paramLabel = "N",
      description = "Generate so many racks of eight nodes. Default: 4.")
  private @Nullable Integer racks;

  @Option(
      names = "--node-count",
      paramLabel = "N",
      description = "Generate so many nodes, in racks of eight.")
  private @Nullable Integer nodeCount;

  @Option(
      names = "--node-gpus",
      paramLabel = "N",
      description = "The cards of a generated node. Default: 8.")
  private @Nullable Integer nodeCards;

  /** Returns the nodes as far as they can be known without the jobs. */
  List<Node> nodes(Collection<Policy> policies) {
    checkArgument(
        sizesStated() <= 1, "--nodes, --racks and --node-count each give the cluster; keep one");
    if (nodeFile != null) {
      checkArgument(
          nodeCards == null, "--node-gpus shapes generated nodes; leave it out with --nodes");
      return ClusterFile.read(nodeFile);
    }
    if (nodeCount != null) {
      return SyntheticWorkload.nodes(nodeCount, cards());
    }
    List<Node> generated =
        SyntheticWorkload.nodes(
            SyntheticWorkload.cluster(racks == null ? DEFAULT_RACKS : racks).size(), cards());
    if (racks != null || nodeCards != null) {
      return generated;
    }
    Set<String> names = generated.stream().map(Node::name).collect(Collectors.toSet());
    // Skips policies whose cells are made fromNodes: they only name the generated nodes again.
    return policies.stream()
        .map(policy -> ClusterReader.nodesOf(policy.cells(generated)))
        .filter(nodes -> nodes.stream().anyMatch(node -> !names.contains(node.name())))
        .findFirst()
        .orElse(generated);
  }

  /** Returns the nodes for a file's jobs, given those of {@link #nodes}. */
  List<Node> fittedTo(List<TraceJob> jobs, List<Node> nodes, OptionalDouble load) {
    if (load.isPresent()) {
      return roomyFor(jobs, SyntheticWorkload.nodes(countFor(jobs, load.getAsDouble()), cards()));
    }
    return nodeCount == null ? nodes : roomyFor(jobs, nodes);
  }

  private int countFor(List<TraceJob> jobs, double load) {
    checkArgument(
        sizesStated() == 0,
        "--load sizes the cluster for a file's jobs; leave out --nodes, --racks and --node-count, or"
            + " use --speedup");
    checkArgument(load >= 0.01 && load <= 100, "load is %s; use 0.01 to 100", load);
    double busy = OfferedLoad.meanCards(jobs).orElse(0);
    checkArgument(
        busy > 0, "--load needs jobs that ask for cards and arrive over time; use --node-count");
    double count = Math.max(1, Math.rint(busy / load / cards()));
    checkArgument(count <= MAX_NODES, "--load needs over %s nodes; use a higher one", MAX_NODES);
    return (int) count;
  }

  /** Only cards were asked for, so cpus and memory grow until every pod fits a node. */
  private static List<Node> roomyFor(List<TraceJob> jobs, List<Node> nodes) {
    Resources room = nodes.get(0).allocatable();
    long cpu = Math.max(room.get(Resource.CPU), largest(jobs, Resource.CPU));
    long memory = Math.max(room.get(Resource.MEMORY), largest(jobs, Resource.MEMORY));
    return nodes.stream()
        .map(
            node ->
                node.toBuilder()
                    .cpu(Resource.CPU.format(cpu))
                    .memory(Resource.MEMORY.format(memory))
                    .build())
        .toList();
  }

  private static long largest(List<TraceJob> jobs, Resource resource) {
    return jobs.stream()
        .flatMap(job -> job.gang().members().stream())
        .mapToLong(member -> member.pod().requests().get(resource))
        .max()
        .orElse(0);
  }

  private long sizesStated() {
    return Stream.of(nodeFile, racks, nodeCount).filter(Objects::nonNull).count();
  }

  private int cards() {
    return nodeCards == null ? DEFAULT_CARDS : nodeCards;
  }
}
