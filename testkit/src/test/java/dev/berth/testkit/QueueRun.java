package dev.berth.testkit;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.Member;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.scoring.Scores;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.testkit.internal.oracle.EvictionRights;
import dev.berth.testkit.internal.oracle.Obstructions;
import dev.berth.testkit.internal.oracle.QueueRules;
import dev.berth.topology.CellConfig;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A dispatcher with queues, whose every action is checked and carried out. */
final class QueueRun {
  private static final int MAX_DISPATCHES = 100;

  final Queues queues;
  final Dispatcher dispatcher;
  final List<Action> log = new ArrayList<>();
  final Map<String, Instant> startedAt = new LinkedHashMap<>();
  final Map<String, Gang> gangs = new LinkedHashMap<>();
  final List<String> leaving = new ArrayList<>();
  Instant now = Instant.EPOCH;
  boolean slowEviction;
  boolean victimsComeBack;
  private List<Queue> tree;

  QueueRun(List<Queue> tree, List<Node> nodes) {
    queues = Queues.of(tree);
    this.tree = tree;
    dispatcher = Dispatcher.builder().profile(Scores.defaultProfile()).queues(queues).build();
    nodes.forEach(dispatcher::putNode);
  }

  void update(List<Queue> next) {
    queues.update(next);
    tree = next;
  }

  void submit(Gang gang) {
    gangs.put(gang.name(), gang);
    dispatcher.submit(gang);
  }

  void finish(String gang) {
    dispatcher.withdraw(gang);
  }

  boolean runs(Pod pod) {
    return dispatcher
        .placement(pod.name())
        .filter(held -> held.state() == Placement.State.RUNNING)
        .isPresent();
  }

  void settle() {
    for (int round = 0; round < MAX_DISPATCHES; round++) {
      List<Action> actions = checkedDispatch();
      if (actions.isEmpty() && (slowEviction || leaving.isEmpty())) {
        return;
      }
      actions.forEach(this::carryOut);
      if (!slowEviction) {
        letVictimsGo();
      }
    }
    List<String> decisions = decisions();
    throw new AssertionError(
        "never settles: "
            + decisions.subList(decisions.size() - 20, decisions.size())
            + " in "
            + tree
            + " with "
            + gangs.values());
  }

  private List<Action> checkedDispatch() {
    DispatchTrace trace =
        DispatchTrace.run(
            dispatcher, now, CellConfig.none(), tree, JobOrder.age(), List.copyOf(gangs.values()));
    QueueRules.check(trace);
    for (Eviction eviction : Eviction.allOf(trace)) {
      EvictionRights.check(eviction, true);
      Obstructions.check(eviction);
    }
    return trace.actions();
  }

  void letVictimsGo() {
    leaving.forEach(dispatcher::gone);
    for (Gang gang : victimsComeBack ? gangs.values() : List.<Gang>of()) {
      List<Member> lost =
          gang.members().stream().filter(member -> leaving.contains(member.pod().name())).toList();
      if (!lost.isEmpty()) {
        dispatcher.submit(gang.withMembers(lost));
      }
    }
    leaving.clear();
  }

  private void carryOut(Action action) {
    log.add(action);
    if (action instanceof Action.Start start) {
      startedAt.putIfAbsent(start.gang(), now);
      start.placements().forEach(placed -> dispatcher.started(placed.pod().name()));
    } else if (action instanceof Action.Evict evict) {
      evict.placements().forEach(placed -> leaving.add(placed.pod().name()));
    }
  }

  /** The starts and evictions so far, as text that two runs can compare. */
  List<String> decisions() {
    return log.stream()
        .filter(action -> !(action instanceof Action.Wait))
        .map(Object::toString)
        .toList();
  }
}
