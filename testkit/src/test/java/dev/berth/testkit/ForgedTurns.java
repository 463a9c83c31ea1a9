package dev.berth.testkit;

import dev.berth.core.Scheduler;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.queue.Queue;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Changes one part of a real turn, to make one that a faulty dispatcher could have played. */
final class ForgedTurns {
  record Evict(
      String gang,
      List<Placement> placements,
      boolean wholeGang,
      String forGang,
      EvictionReason reason)
      implements Action.Evict {}

  record Start(String gang, List<Placement> placements, Map<String, PlacementRecord> records)
      implements Action.Start {}

  private ForgedTurns() {}

  /** Starts a gang's first member on a node, whether or not it has room. */
  static Action start(Host host, Gang gang, String node) {
    Scheduler scratch = Scheduler.builder().build();
    scratch.putNode(host.nodes.get(node));
    Placement placed = scratch.bind(gang.members().get(0).pod(), node);
    PlacementRecord record =
        PlacementRecord.of(placed.gpusByClaim()).withGuaranteed(gang.tenant().isPresent());
    return new Start(gang.name(), List.of(placed), Map.of(placed.pod().name(), record));
  }

  static Turn withActions(Turn turn, List<Action> actions) {
    return copy(turn.trace, turn.trace.queues(), turn.trace.gangs(), actions, turn.after());
  }

  static Turn withAfter(Turn turn, ClusterView after) {
    return copy(turn.trace, turn.trace.queues(), turn.trace.gangs(), turn.actions(), after);
  }

  static Turn withQueues(Turn turn, Queue... queues) {
    return copy(turn.trace, List.of(queues), turn.trace.gangs(), turn.actions(), turn.after());
  }

  static Turn withTerms(Turn turn, String gang, UnaryOperator<Gang.Builder> change) {
    Map<String, Gang> gangs = new LinkedHashMap<>(turn.trace.gangs());
    gangs.put(gang, change.apply(gangs.get(gang).toBuilder()).build());
    return copy(turn.trace, turn.trace.queues(), gangs, turn.actions(), turn.after());
  }

  private static Turn copy(
      DispatchTrace real,
      List<Queue> queues,
      Map<String, Gang> gangs,
      List<Action> actions,
      ClusterView after) {
    return new Turn(
        new DispatchTrace(
            real.now(),
            real.cells(),
            queues,
            real.fairShares(),
            real.order(),
            gangs,
            real.guaranteed(),
            real.minimums(),
            real.holds(),
            real.records(),
            real.before(),
            actions,
            after));
  }
}
