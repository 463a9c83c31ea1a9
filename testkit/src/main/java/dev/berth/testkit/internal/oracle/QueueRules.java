package dev.berth.testkit.internal.oracle;

import static dev.berth.testkit.internal.oracle.Assertions.require;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import java.util.List;
import java.util.function.ToDoubleFunction;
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
      switch (eviction.action().reason()) {
        case PRIORITY, TENANT_PRIORITY -> eviction.require(taker.equals(giver), "crosses queues");
        case RECLAIM -> {
          eviction.require(!taker.equals(giver), "reclaims within one queue");
          int fork = taker.sharedDepth(giver);
          eviction.require(isCovered(eviction, taker, fork), "is not covered by a guarantee");
          for (int depth = fork; depth < giver.queues().size(); depth++) {
            checkGiver(eviction, giver, depth);
          }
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

  /**
   * Whether the preemptor uses a guaranteed resource, and its queue ends within each that it uses.
   * Where no reservation shows its minimum, that must hold of at least one member.
   */
  static boolean isCovered(Eviction eviction, QueuePath path, int depth) {
    Gang gang = eviction.preemptor();
    List<Placement> reserved =
        eviction.gainedBy(gang).stream().filter(Placements::isReserved).toList();
    Stream<Resources> costs =
        reserved.isEmpty()
            ? gang.members().stream().map(member -> member.pod().requests())
            : Stream.of(Placements.cost(reserved));
    Resources used = eviction.liveUsage(path, depth);
    return costs.anyMatch(cost -> covers(path.guarantee(depth), used, cost));
  }

  private static boolean covers(Resources guarantee, Resources used, Resources cost) {
    List<Resource> names = listedIn(guarantee, cost);
    return !names.isEmpty()
        && names.stream().allMatch(name -> used.get(name) + cost.get(name) <= guarantee.get(name));
  }

  private static List<Resource> listedIn(Resources guarantee, Resources cost) {
    return guarantee.names().stream().filter(name -> cost.get(name) > 0).toList();
  }

  /** Each pod is judged by the resource of which it holds the most for the guarantee's size. */
  private static void checkGiver(Eviction eviction, QueuePath path, int depth) {
    Resources guarantee = path.guarantee(depth);
    Resources left = eviction.liveUsage(path, depth);
    for (Placement pod : eviction.action().placements()) {
      Resources cost = Placements.cost(List.of(pod));
      ToDoubleFunction<Resource> part =
          name -> (double) cost.get(name) / (double) guarantee.get(name);
      List<Resource> held = listedIn(guarantee, cost);
      double most = held.stream().mapToDouble(part).max().orElse(0);
      eviction.require(
          held.stream()
              .allMatch(
                  name -> part.applyAsDouble(name) < most || left.get(name) >= guarantee.get(name)),
          "leaves " + path.queues().get(depth).name() + " with " + left + ", below its guarantee");
    }
  }
}
