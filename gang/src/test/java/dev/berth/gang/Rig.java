package dev.berth.gang;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A host for tests of placement: it confirms every start, and lets victims go when told to. */
final class Rig {
  final Dispatcher dispatcher;
  private final List<String> leaving = new ArrayList<>();
  private List<Action> actions = List.of();
  private Instant now = Instant.EPOCH;

  Rig(Dispatcher.Builder builder, List<Node> nodes) {
    dispatcher = builder.build();
    nodes.forEach(dispatcher::putNode);
  }

  static Rig of(Node... nodes) {
    return new Rig(Dispatcher.builder(), List.of(nodes));
  }

  static Rig of(CellConfig cells) {
    return new Rig(Dispatcher.builder().cells(cells), cells.impliedNodes());
  }

  /** Nodes a0, a1, b0 and so on, of eight cards, whose label "rack" is their letter. */
  static Rig withRacks(int... sizes) {
    List<Node> nodes = new ArrayList<>();
    for (int r = 0; r < sizes.length; r++) {
      String rack = String.valueOf((char) ('a' + r));
      for (int n = 0; n < sizes[r]; n++) {
        nodes.add(node(rack + n, 8).toBuilder().label("rack", rack).build());
      }
    }
    return new Rig(Dispatcher.builder().levels(List.of("rack")), nodes);
  }

  /** The same names as cells: a RACK has NODEs of two SOCKETs of two PAIRs of cards. */
  static CellConfig.Builder racks(int count, int size) {
    CellConfig.Builder cells =
        CellConfig.builder()
            .cellType("PAIR", "A100", 2)
            .cellType("SOCKET", "PAIR", 2)
            .nodeType("NODE", "SOCKET", 2)
            .cellType("RACK", "NODE", size);
    for (int r = 0; r < count; r++) {
      String rack = String.valueOf((char) ('a' + r));
      cells.cell(
          PhysicalCell.ofType("RACK")
              .withChildren(
                  IntStream.range(0, size).mapToObj(n -> PhysicalCell.at(rack + n)).toList()));
    }
    return cells;
  }

  static Node node(String name, int cards) {
    return Node.builder(name).cpu("64").gpus(cards, "A100").build();
  }

  static Pod cards(String name, int cards) {
    return Pod.builder(name).gpus(cards).build();
  }

  static Pod cpus(String name, int cpus) {
    return Pod.builder(name).cpu(String.valueOf(cpus)).build();
  }

  /** Its members are name-0, name-1 and so on. */
  static Gang.Builder gang(String name, int members, int cardsEach) {
    return Gang.builder(name).members(members, cards(name, cardsEach));
  }

  static Gang.Builder lone(Pod pod) {
    return Gang.builder(pod.name()).member(pod);
  }

  /** Submits the gangs, and dispatches. */
  Rig run(Gang.Builder... gangs) {
    for (Gang.Builder gang : gangs) {
      dispatcher.submit(gang.build());
    }
    actions = dispatcher.dispatch(now);
    started().forEach(dispatcher::started);
    leaving.addAll(evicted());
    return this;
  }

  /** Reports the pods gone, and dispatches. */
  Rig end(String... pods) {
    Stream.of(pods).forEach(dispatcher::gone);
    leaving.removeAll(List.of(pods));
    return run();
  }

  Rig victimsLeave() {
    return end(leaving.toArray(String[]::new));
  }

  Rig after(Duration time) {
    now = now.plus(time);
    return run();
  }

  /** The last dispatch's actions of one kind. */
  <T extends Action> List<T> actions(Class<T> kind) {
    return actions.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  List<String> started() {
    return actions(Action.Start.class).stream()
        .flatMap(start -> start.placements().stream())
        .map(placement -> placement.pod().name())
        .toList();
  }

  List<String> evicted() {
    return actions(Action.Evict.class).stream()
        .flatMap(evict -> evict.placements().stream())
        .map(placement -> placement.pod().name())
        .toList();
  }

  GangStatus status(String gang) {
    return dispatcher.status(gang).orElseThrow();
  }

  Reason cause(String gang) {
    return status(gang).reasons().get(0);
  }

  Placement placement(String pod) {
    return dispatcher.placement(pod).orElseThrow();
  }

  List<String> nodesOf(String gang) {
    return status(gang).placements().stream().map(Placement::node).toList();
  }

  List<String> racksOf(String gang) {
    return nodesOf(gang).stream().map(node -> node.substring(0, 1)).distinct().toList();
  }

  /** Runs a lone pod of these cards on a node. */
  Rig occupy(String node, String pod, int cards, int priority) {
    return run(lone(cards(pod, cards)).priority(priority).allowedNodes(List.of(node)));
  }
}
