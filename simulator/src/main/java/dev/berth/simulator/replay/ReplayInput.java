package dev.berth.simulator.replay;

import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.Optional;

/**
 * What all policies of a simulation have in common. Throughout a replay, times are milliseconds on
 * the trace's clock and cards are thousandths.
 *
 * @param jobs in order of arrival
 */
record ReplayInput(
    List<Node> nodes,
    List<TraceJob> jobs,
    List<String> levels,
    long mapAt,
    Window window,
    Overheads overheads,
    Optional<NodeFailures.Setting> failures,
    boolean trueRuntimes) {
  long start() {
    return jobs.get(0).arrival().toMillis();
  }

  long capacity() {
    return capacity(nodes);
  }

  static long capacity(List<Node> nodes) {
    return nodes.stream().mapToLong(node -> node.allocatable().get(Resource.GPU)).sum();
  }

  static long cards(Gang gang) {
    return gang.members().stream().mapToLong(m -> m.pod().requests().get(Resource.GPU)).sum();
  }

  /** Whose share a gang counts against: its queue's, or without one its tenant's. */
  static String team(Gang gang) {
    return gang.queue().isEmpty() ? gang.tenant().orElse("") : gang.queue();
  }
}
