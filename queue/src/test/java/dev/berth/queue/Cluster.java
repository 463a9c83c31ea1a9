package dev.berth.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A dispatcher with queues and a host that carries its actions out at once. */
final class Cluster {
  final Queues queues;
  final Dispatcher dispatcher;
  final List<String> evicted = new ArrayList<>();
  final List<String> started = new ArrayList<>();
  final List<Reason> rejections = new ArrayList<>();
  Instant now = Instant.EPOCH;
  boolean slowEviction;

  Cluster(Queue.Builder... tree) {
    queues = Queues.of(Stream.of(tree).map(Queue.Builder::build).toList());
    dispatcher = Dispatcher.builder().queues(queues).build();
  }

  static Queue.Builder queue(String name) {
    return Queue.builder(name);
  }

  static Queue.Builder queue(String name, int guaranteedCards) {
    return queue(name).guaranteed("gpu", "" + guaranteedCards);
  }

  static Node.Builder node(String name, int cards) {
    return Node.builder(name).cpu("64").memory("512Gi").gpus(cards, "A100");
  }

  static Pod.Builder pod(String name, int cards) {
    return Pod.builder(name).cpu("2").gpus(cards);
  }

  static Gang.Builder job(String name, String queue, int cards) {
    return Gang.builder(name).queue(queue).member(pod(name, cards).build());
  }

  static Gang.Builder gang(String name, String queue, int members, int cardsEach) {
    return Gang.builder(name).queue(queue).members(members, pod(name, cardsEach).build());
  }

  static Duration minutes(int minutes) {
    return Duration.ofMinutes(minutes);
  }

  static List<String> names(List<Pod> pods) {
    return pods.stream().map(Pod::name).toList();
  }

  Cluster nodes(int count, int cards) {
    for (int i = 0; i < count; i++) {
      dispatcher.putNode(node("n" + i, cards).build());
    }
    return this;
  }

  /** Adds two nodes of eight cards, both owned by the tenant "red". */
  Cluster ownedByRed() {
    CellConfig.Builder cells =
        CellConfig.builder().nodeType("NODE", "A100", 8).quota("red", "NODE", 2);
    Stream.of("n0", "n1")
        .forEach(name -> cells.cell(PhysicalCell.ofType("NODE").withAddress(name)));
    dispatcher.setCells(cells.build());
    return nodes(2, 8);
  }

  /** Submits one-card jobs named after a prefix, without dispatching. */
  void enqueue(String prefix, String queue, int count) {
    for (int i = 0; i < count; i++) {
      dispatcher.submit(job(prefix + i, queue, 1).build());
    }
  }

  void fill(String prefix, String queue, int count) {
    enqueue(prefix, queue, count);
    settle();
  }

  void submit(Gang.Builder gang) {
    dispatcher.submit(gang.build());
    settle();
  }

  void finish(String... gangs) {
    Stream.of(gangs).forEach(dispatcher::withdraw);
    settle();
  }

  /** Goes to a minute of the run, dispatching at each deadline on the way. */
  void at(int minute) {
    Instant until = Instant.EPOCH.plus(minutes(minute));
    while (now.isBefore(until)) {
      now = dispatcher.nextDeadline().filter(until::isAfter).orElse(until);
      settle();
    }
  }

  void settle() {
    for (List<Action> due = dispatcher.dispatch(now);
        !due.isEmpty();
        due = dispatcher.dispatch(now)) {
      due.forEach(this::carryOut);
    }
  }

  private void carryOut(Action action) {
    if (action instanceof Action.Start start) {
      started.add(start.gang());
      start.placements().forEach(placed -> dispatcher.started(placed.pod().name()));
    } else if (action instanceof Action.Evict evict) {
      for (Placement victim : evict.placements()) {
        evicted.add(victim.pod().name());
        if (!slowEviction) {
          dispatcher.gone(victim.pod().name());
        }
      }
    } else if (action instanceof Action.Reject reject) {
      rejections.add(reject.reason());
    }
  }

  GangStatus status(String gang) {
    return dispatcher.status(gang).orElseThrow();
  }

  GangStatus.State state(String gang) {
    return status(gang).state();
  }

  QueueUsage usage(String queue) {
    return queues.usage().stream().filter(row -> row.name().equals(queue)).findAny().orElseThrow();
  }

  long cards(String queue) {
    return usage(queue).used().get(Resource.GPU) / Gpu.WHOLE;
  }

  List<String> demand() {
    return names(queues.demand().pods());
  }

  /** Adds what is proposed, with each node's daemons, and checks that the promised pods start. */
  NodeProposal scaleUp(NodeTemplate... templates) {
    NodeProposal proposal = queues.propose(List.of(templates));
    for (Node node : proposal.nodes()) {
      dispatcher.putNode(node);
      for (Pod daemon : templates[0].daemons()) {
        dispatcher.bind(
            daemon.withName(daemon.name() + node.name()).withKind(Pod.Kind.DAEMON), node.name());
      }
    }
    settle();
    for (Pod pod : proposal.starts()) {
      assertThat(dispatcher.placement(pod.name()).map(Placement::state))
          .as(pod.name())
          .contains(Placement.State.RUNNING);
    }
    return proposal;
  }
}
