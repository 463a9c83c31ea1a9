package dev.berth.testkit.internal.oracle;

import static dev.berth.testkit.internal.oracle.Assertions.require;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.queue.QueueUsage;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Checks a dispatch against its queues' maximums and guarantees. */
public final class QueueRules {
  private QueueRules() {}

  public static void check(DispatchTrace trace) {
    for (int i = 0; i < trace.actions().size(); i++) {
      if (trace.actions().get(i) instanceof Action.Start start) {
        checkMaximums(trace, start, i + 1);
      }
    }
    for (Eviction eviction : Eviction.allOf(trace)) {
      QueuePath taker = trace.queueOf(eviction.preemptor());
      QueuePath giver = trace.queueOf(eviction.victim());
      MinRuntimeRule.check(eviction, Duration.ZERO);
      switch (eviction.action().reason()) {
        case PRIORITY, TENANT_PRIORITY, ELASTIC_EXTRA ->
            eviction.require(taker.equals(giver), "crosses queues");
        case RECLAIM -> {
          eviction.require(!taker.equals(giver), "reclaims within one queue");
          new ReclaimRules(eviction).check();
        }
        default -> {}
      }
    }
  }

  private static void checkMaximums(DispatchTrace trace, Action.Start start, int steps) {
    QueuePath path = trace.queueOf(trace.gang(start.gang()));
    Resources cost = Placements.cost(start.placements());
    for (int depth = 0; depth < path.queues().size(); depth++) {
      Queue queue = path.queues().get(depth);
      Resources used = trace.usage(path, depth, gang -> trace.onNodes(gang, steps));
      for (Resource name : queue.max().names()) {
        require(
            cost.get(name) == 0 || used.get(name) <= queue.max().get(name),
            () -> start + " takes " + queue.name() + " over its maximum of " + name);
      }
    }
  }

  /** Checks what queues are said to use after a dispatch. A hold is no part of that. */
  public static void checkUsage(DispatchTrace trace, Dispatcher dispatcher, List<QueueUsage> rows) {
    List<Placement> holds =
        DispatchTrace.holdsOf(dispatcher, trace.gangs().values(), trace.after());
    Function<Gang, List<Placement>> charged =
        gang ->
            Stream.concat(
                    trace.heldAfter(gang).stream(),
                    Placements.keptFor(gang, trace.after()).stream())
                .filter(held -> !holds.contains(held))
                .toList();
    for (QueueUsage row : rows.stream().filter(row -> !row.name().isEmpty()).toList()) {
      QueuePath path = QueuePath.of(trace.queues(), row.name());
      Resources used = trace.usage(path, path.queues().size() - 1, charged);
      require(
          Stream.of(Resource.GPU, Resource.CPU, Resource.MEMORY)
              .allMatch(name -> used.get(name) == row.used().get(name)),
          () -> row + " should use " + used);
    }
  }
}
