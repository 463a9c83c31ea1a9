package dev.berth.testkit;

import dev.berth.core.Scheduler;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.testkit.internal.contract.Traits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Turns numbered steps into events. Every number is valid, since it wraps around. */
record SchedulerHistory(List<Node> nodeKinds, int nodeCount, List<Pod> podShapes) {
  enum Action {
    SCHEDULE,
    RELEASE,
    RETRY,
    DRY_RUN,
    SCHEDULE_AMONG,
    MARK_RUNNING,
    MARK_TERMINATING,
    BIND,
    BIND_CARDS,
    MOVE,
    PUT_NODE,
    ADD_NODES,
    REMOVE_NODE,
    REMOVE_NODES,
    SET_READY,
    SET_HEALTH
  }

  record Step(Action action, int what, int where) {}

  List<SchedulerEvent> events(List<Step> steps) {
    List<SchedulerEvent> events = new ArrayList<>();
    events.add(putNodes(0, nodeCount, 0));
    for (Step step : steps) {
      events.add(event(step, shape(step.what()).withName("p" + events.size())));
    }
    return List.copyOf(events);
  }

  /** Some pods ask for the same amounts, so that only their rules tell them apart. */
  private Pod shape(int number) {
    Pod shape = podShapes.get(number % podShapes.size());
    boolean common = number / podShapes.size() % 3 == 2;
    return common ? shape.toBuilder().cpu("1").memory("1Gi").gpus(0).build() : shape;
  }

  private SchedulerEvent event(Step step, Pod pod) {
    int what = step.what();
    // One past the last, so that some facts are about a node that is not known yet.
    int number = step.where() % (nodeCount + 1);
    String node = "n" + number;
    boolean flag = what % 2 == 1;
    return switch (step.action()) {
      case SCHEDULE ->
          SchedulerEvent.deciding(() -> "schedule " + Traits.describe(pod), s -> s.schedule(pod));
      case RETRY ->
          SchedulerEvent.deciding(() -> "retry " + Traits.describe(pod), s -> s.retry(pod));
      case DRY_RUN ->
          SchedulerEvent.deciding(() -> "dry run " + Traits.describe(pod), s -> s.dryRun(pod));
      case SCHEDULE_AMONG -> {
        List<String> among = names(number / 2, number + 2);
        yield SchedulerEvent.deciding(
            () -> "schedule among " + among + " " + Traits.describe(pod),
            s -> s.schedule(pod, among));
      }
      case RELEASE -> onPlaced("release", what, (s, held) -> s.release(held.name()));
      case MARK_RUNNING -> onPlaced("mark running", what, (s, held) -> s.started(held.name()));
      case MARK_TERMINATING ->
          onPlaced("mark terminating", what, (s, held) -> s.terminating(held.name()));
      case MOVE -> onPlaced("bind to " + node, what, (s, held) -> s.bind(held, node));
      case BIND ->
          SchedulerEvent.reporting(
              () -> "bind to " + node + " " + Traits.describe(pod), s -> s.bind(pod, node));
      case BIND_CARDS -> {
        List<GpuSet> cards =
            pod.gpuClaims().stream()
                .map(claim -> GpuSet.ofBits(((1L << claim.count()) - 1) << (what / 7 % 3)))
                .toList();
        yield SchedulerEvent.reporting(
            () -> "bind to " + node + cards + " " + Traits.describe(pod),
            s -> s.bind(pod, node, cards));
      }
      case PUT_NODE -> putNodes(number, number + 1, what);
      case ADD_NODES -> putNodes(number, nodeCount + 1, 0);
      case REMOVE_NODE -> SchedulerEvent.reporting(() -> "remove " + node, s -> s.removeNode(node));
      case REMOVE_NODES -> {
        List<String> gone = names(number + 1, nodeCount + 1);
        yield SchedulerEvent.reporting(() -> "remove " + gone, s -> gone.forEach(s::removeNode));
      }
      case SET_READY ->
          SchedulerEvent.reporting(() -> node + " ready: " + flag, s -> s.setNodeReady(node, flag));
      case SET_HEALTH -> {
        int card = what / 2 % 2;
        yield SchedulerEvent.reporting(
            () -> node + " gpu " + card + " healthy: " + flag,
            s -> s.setGpuHealthy(node, card, flag));
      }
    };
  }

  private SchedulerEvent putNodes(int from, int to, int shift) {
    List<Node> nodes =
        IntStream.range(from, to)
            .mapToObj(i -> nodeKinds.get((i + shift) % nodeKinds.size()).toBuilder("n" + i).build())
            .toList();
    return SchedulerEvent.reporting(
        () ->
            "put %d nodes, repeating %s"
                .formatted(
                    nodes.size(),
                    nodes.stream().limit(nodeKinds.size()).map(Traits::describe).toList()),
        s -> nodes.forEach(s::putNode));
  }

  private static List<String> names(int from, int to) {
    return IntStream.range(from, to).mapToObj(i -> "n" + i).toList();
  }

  private static SchedulerEvent onPlaced(
      String verb, int number, BiConsumer<Scheduler, Pod> action) {
    return SchedulerEvent.reporting(
        () -> verb + " the placed pod number " + number + ", counting round by name",
        scheduler -> {
          List<Pod> placed =
              scheduler.snapshot().placements().stream()
                  .map(Placement::pod)
                  .sorted(Comparator.comparing(Pod::name))
                  .toList();
          if (!placed.isEmpty()) {
            action.accept(scheduler, placed.get(number % placed.size()));
          }
        });
  }
}
