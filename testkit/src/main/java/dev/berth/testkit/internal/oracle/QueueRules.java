package dev.berth.testkit.internal.oracle;

import static dev.berth.testkit.internal.oracle.Assertions.require;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.queue.QueueUsage;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  /**
   * Checks what queues are said to use after a dispatch. A hold is no part of that, and nothing
   * counts twice.
   */
  public static void checkUsage(DispatchTrace trace, Dispatcher dispatcher, List<QueueUsage> rows) {
    List<Placement> holds =
        DispatchTrace.holdsOf(dispatcher, trace.gangs().values(), trace.after());
    Function<Gang, List<Placement>> charged =
        gang ->
            Stream.of(
                    trace.heldAfter(gang),
                    Placements.keptFor(gang, trace.after()),
                    Placements.destinationsOf(gang, trace.after()))
                .flatMap(List::stream)
                .filter(
                    held ->
                        !holds.contains(held)
                            && Placements.destinationOf(held, trace.after()).isEmpty())
                .toList();
    for (QueueUsage row : rows.stream().filter(row -> !row.name().isEmpty()).toList()) {
      QueuePath path = QueuePath.of(trace.queues(), row.name());
      List<Placement> held =
          trace.gangs().values().stream()
              .filter(gang -> trace.queueOf(gang).sharedDepth(path) == path.queues().size())
              .flatMap(gang -> charged.apply(gang).stream())
              .toList();
      Resources used = Placements.cost(held).minus(handedOver(held));
      require(
          Stream.of(Resource.GPU, Resource.CPU, Resource.MEMORY)
              .allMatch(name -> used.get(name) == row.used().get(name)),
          () -> row + " should use " + used);
    }
  }

  /** On each node, what the leaving and the reserved pods that overlap both take. */
  private static Resources handedOver(List<Placement> held) {
    Map<String, Set<Placement>> leaving = new HashMap<>();
    Map<String, Set<Placement>> reserved = new HashMap<>();
    for (Placement pod :
        held.stream().filter(it -> it.state() == Placement.State.TERMINATING).toList()) {
      for (Placement room : held) {
        if (Placements.isReserved(room)
            && room.node().equals(pod.node())
            && (pod.gpus().isEmpty()
                || room.gpus().isEmpty()
                || !Collections.disjoint(pod.gpus().toList(), room.gpus().toList()))) {
          leaving.computeIfAbsent(pod.node(), node -> new HashSet<>()).add(pod);
          reserved.computeIfAbsent(pod.node(), node -> new HashSet<>()).add(room);
        }
      }
    }
    Resources sum = Resources.none();
    for (String node : leaving.keySet()) {
      List<Placement> pods = List.copyOf(leaving.getOrDefault(node, Set.of()));
      List<Placement> room = List.copyOf(reserved.getOrDefault(node, Set.of()));
      long cards =
          pods.stream()
              .flatMap(pod -> pod.gpus().toList().stream())
              .distinct()
              .filter(card -> room.stream().anyMatch(it -> it.gpus().contains(card)))
              .count();
      for (Resource name : Placements.cost(pods).names()) {
        long both = Math.min(Placements.cost(pods).get(name), Placements.cost(room).get(name));
        sum =
            sum.with(
                name,
                sum.get(name)
                    + (name.equals(Resource.GPU) ? Math.min(both, cards * Gpu.WHOLE) : both));
      }
    }
    return sum;
  }
}
