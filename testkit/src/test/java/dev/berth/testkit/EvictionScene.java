package dev.berth.testkit;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.queue.Queue;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A cluster with a running victim, in which a test writes the actions of the next turn. Tenants red
 * and blue share n1 and n2 by the socket, red owns box, and x and y lie outside the cells.
 */
final class EvictionScene {
  private static final CellConfig CELLS =
      CellConfig.builder()
          .cellType("SOCKET", "A100", 4)
          .nodeType("NODE", "SOCKET", 2)
          .nodeType("BOX", "V100", 4)
          .sku("A100", Resources.none().with("cpu", "8"))
          .cell(PhysicalCell.ofType("NODE").withAddress("n1"))
          .cell(PhysicalCell.ofType("NODE").withAddress("n2"))
          .cell(PhysicalCell.ofType("BOX").withAddress("box"))
          .quota("red", "NODE.SOCKET", 2)
          .quota("blue", "NODE.SOCKET", 2)
          .quota("red", "BOX", 1)
          .build();

  final Host host;
  private final List<Action> later = new ArrayList<>();
  private final List<Gang> waiting = new ArrayList<>();
  private String victim = "";
  private boolean wholeGang = true;

  /** Without any queues, the dispatcher has none. */
  EvictionScene(Queue... queues) {
    Dispatcher.Builder builder = Dispatcher.builder().reserveAfter(Duration.ZERO);
    host =
        queues.length == 0
            ? Host.of(() -> builder, CELLS)
            : Host.of(() -> builder, CELLS, List.of(queues));
    for (String node : List.of("x", "y")) {
      host.putNode(Node.builder(node).cpu("64").gpus(8, "A100").label("zone", "z").build());
    }
  }

  static Pod.Builder pod(int cards) {
    return Pod.builder("pod").cpu("4").gpus(cards).label("app", "web");
  }

  /** Two members of 2 cards each. */
  static Gang.Builder pair() {
    return Gang.builder("gang").members(2, pod(2).build());
  }

  static Gang.Builder gang(int cards) {
    return gang(pod(cards));
  }

  static Gang.Builder gang(Pod.Builder pod) {
    return Gang.builder("gang").member(pod.build());
  }

  /** Submits a gang for one node and dispatches. The last such gang is the victim. */
  EvictionScene running(Gang.Builder gang, String node) {
    victim = host.submit(gang.allowedNodes(List.of(node)).build());
    host.dispatch();
    return this;
  }

  /** Has the victim lose a member. */
  EvictionScene losingAMember() {
    host.end(host.hosted(victim).pods().get(0), false);
    return this;
  }

  /** Has the forged turn evict only the victim's last member, as an extra. */
  EvictionScene takingOnlyAnExtra() {
    wholeGang = false;
    return this;
  }

  /** Adds a gang that the forged turn leaves waiting. */
  EvictionScene waiting(Gang.Builder gang) {
    waiting.add(DispatchGenerators.renamed(gang.build(), host.newName("waiting")));
    return this;
  }

  /** Adds a gang that the forged turn starts last. */
  EvictionScene followedBy(Gang.Builder gang, String node) {
    waiting(gang);
    later.add(ForgedTurns.start(host, waiting.get(waiting.size() - 1), node));
    return this;
  }

  /**
   * Forges a turn that evicts the victim for a new gang, which gets this node, or none if empty.
   */
  Turn evictFor(Gang.Builder terms, String node, EvictionReason reason) {
    Gang preemptor = DispatchGenerators.renamed(terms.build(), "preemptor");
    DispatchTrace trace = host.dispatch().trace;
    trace.gangs().put(preemptor.name(), preemptor);
    waiting.forEach(gang -> trace.gangs().put(gang.name(), gang));
    List<Placement> held = trace.heldBefore(trace.gang(victim));
    List<Action> actions = new ArrayList<>();
    actions.add(
        new ForgedTurns.Evict(
            victim,
            held.subList(wholeGang ? 0 : held.size() - 1, held.size()),
            wholeGang,
            preemptor.name(),
            reason));
    if (!node.isEmpty()) {
      actions.add(ForgedTurns.start(host, preemptor, node));
    }
    actions.addAll(later);
    return ForgedTurns.withActions(new Turn(trace), actions);
  }
}
