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
        checkGangsOfTheUser(trace, start, i);
      }
    }
    for (Eviction eviction : Eviction.allOf(trace)) {
      if (eviction.isADrain()) {
        continue;
      }
      QueuePath taker = trace.queueOf(eviction.preemptor());
      QueuePath giver = trace.queueOf(eviction.victim());
      MinRuntimeRule.check(eviction, Duration.ZERO);
      switch (eviction.action().reason()) {
        case PRIORITY, TENANT_PRIORITY, ELASTIC_EXTRA, ORDER ->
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
    Gang gang = trace.gang(start.gang());
    Resources cost = trace.charges().onTopOf(trace.onNodes(gang, steps - 1), start.placements());
    for (Limit limit : Limit.on(gang, trace)) {
      Resources used = trace.usage(limit.counts(), other -> trace.onNodes(other, steps));
      for (Resource name : limit.amounts().names()) {
        require(
            cost.get(name) == 0 || used.get(name) <= limit.amounts().get(name),
            () -> start + " takes " + limit.owner() + " over its maximum of " + name);
      }
    }
  }

  private static void checkGangsOfTheUser(DispatchTrace trace, Action.Start start, int steps) {
    Gang gang = trace.gang(start.gang());
    if (gang.user().isEmpty() || !trace.live(gang, steps).isEmpty()) {
      return;
    }
    QueuePath path = trace.queueOf(gang);
    for (int depth = 0; depth < path.queues().size(); depth++) {
      Queue queue = path.queues().get(depth);
      long running =
          trace.gangs().values().stream()
              .filter(trace.isIn(path, depth))
              .filter(
                  other -> other.user().equals(gang.user()) && !trace.live(other, steps).isEmpty())
              .count();
      require(
          running < queue.maxGangsPerUser().orElse(Integer.MAX_VALUE),
          () -> start + " is one gang too many for " + gang.user() + " in " + queue.name());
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
                .filter(held -> !holds.contains(held))
                .toList();
    Charges charges = trace.charges();
    for (QueueUsage row : rows.stream().filter(row -> !row.name().isEmpty()).toList()) {
      QueuePath path = trace.pathTo(row.name());
      List<Placement> held =
          trace.gangs().values().stream()
              .filter(gang -> trace.queueOf(gang).sharedDepth(path) == path.queues().size())
              .flatMap(gang -> charged.apply(gang).stream())
              .toList();
      List<Placement> once =
          held.stream()
              .filter(pod -> Placements.destinationOf(pod, trace.after()).isEmpty())
              .toList();
      Queue queue = path.queues().get(path.queues().size() - 1);
      Resources sum =
          charges.ofPods(once).plus(charges.ofIdleCards(held)).plus(leftBehind(held, trace));
      Resources onSameRoom = handedOver(once, charges);
      Resources used =
          sum.minus(onSameRoom)
              .minus(handedOverUnder(queue.max(), sum, once, charges).minus(onSameRoom));
      require(
          Stream.of(
                  List.of(Resource.GPU, Resource.CPU, Resource.MEMORY),
                  queue.guaranteed().names(),
                  queue.max().names())
              .flatMap(List::stream)
              .allMatch(name -> used.get(name) == row.used().get(name)),
          () -> row + " should use " + used);
    }
  }

  /** What moving pods hold beyond their destinations, such as cards of another model. */
  private static Resources leftBehind(List<Placement> held, DispatchTrace trace) {
    Charges charges = trace.charges();
    return held.stream()
        .flatMap(
            pod ->
                Placements.destinationOf(pod, trace.after())
                    .map(room -> charges.ofPods(List.of(pod)).minus(charges.ofPods(List.of(room))))
                    .stream())
        .reduce(Resources.none(), Resources::plus);
  }

  /** What passes a maximum only because reserved pods wait for the share of leaving ones. */
  private static Resources handedOverUnder(
      Resources max, Resources sum, List<Placement> held, Charges charges) {
    Resources leaving =
        charges.ofPods(
            held.stream().filter(it -> it.state() == Placement.State.TERMINATING).toList());
    Resources reserved = charges.ofPods(held.stream().filter(Placements::isReserved).toList());
    Resources passed = Resources.none();
    for (Resource name : max.names()) {
      long over = Math.max(0, sum.get(name) - max.get(name));
      passed = passed.with(name, Math.min(over, Math.min(leaving.get(name), reserved.get(name))));
    }
    return passed;
  }

  /** On each node, what the leaving and the reserved pods that overlap both take. */
  private static Resources handedOver(List<Placement> held, Charges charges) {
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
      for (Resource name : charges.ofPods(pods).names()) {
        long both = Math.min(charges.ofPods(pods).get(name), charges.ofPods(room).get(name));
        sum =
            sum.with(
                name,
                sum.get(name) + (Charges.isCards(name) ? Math.min(both, cards * Gpu.WHOLE) : both));
      }
    }
    return sum;
  }
}
