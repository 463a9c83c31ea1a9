package dev.berth.testkit;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A simulated embedder of a {@link Dispatcher}. It keeps its own books of nodes, pods and encoded
 * records from the actions it is given, and answers those only when a {@link HostEvent} says so:
 * victims are slow, and starts may fail. Not thread-safe.
 */
public final class Host {
  private static final long CPU_PER_CARD = 8000;
  private static final long CPU_FOR_DAEMONS = 2000;

  private final Supplier<Dispatcher.Builder> builder;
  private final Map<String, Gang> terms = new LinkedHashMap<>();
  private final Map<String, Integer> succeeded = new HashMap<>();
  final Map<String, HostedPod> pods = new LinkedHashMap<>();
  final Map<String, Node> nodes = new LinkedHashMap<>();
  final Map<String, Pod> daemonsByNode = new LinkedHashMap<>();

  /** Gangs with a pod that was told to avoid a node. */
  final Set<String> avoiding = new HashSet<>();

  private Dispatcher dispatcher;
  private CellConfig cells;
  private Instant now = Instant.EPOCH;
  private int lastName;

  private Host(Supplier<Dispatcher.Builder> builder, CellConfig cells) {
    this.builder = builder;
    this.cells = cells;
    dispatcher = builder.get().cells(cells).build();
    addNodesOf(cells);
  }

  /**
   * Starts with the nodes that the cells name, each with 8 CPUs a card and 2 more for daemons.
   *
   * @param builder asked now and at each restart; the host sets the cells
   */
  public static Host of(Supplier<Dispatcher.Builder> builder, CellConfig cells) {
    return new Host(builder, cells);
  }

  /** The present dispatcher, to ask questions of. The host does not learn of changes made to it. */
  public Dispatcher dispatcher() {
    return dispatcher;
  }

  public CellConfig cells() {
    return cells;
  }

  public Instant now() {
    return now;
  }

  /** Returns the gangs that have pods, oldest first, each with the members that it has now. */
  public List<Gang> gangs() {
    Map<String, List<Member>> members = new HashMap<>();
    for (HostedPod pod : pods.values()) {
      members.computeIfAbsent(pod.gang, unused -> new ArrayList<>()).add(pod.member);
    }
    return terms.values().stream()
        .filter(gang -> members.containsKey(gang.name()))
        .map(gang -> gang.withMembers(members.getOrDefault(gang.name(), List.of())))
        .toList();
  }

  /** Submits a gang under a new name, which it returns. Its pods get new names too. */
  public String submit(Gang gang) {
    Gang named = DispatchGenerators.renamed(gang, "g" + ++lastName).withSubmittedAt(now);
    terms.put(named.name(), named);
    named.members().forEach(m -> pods.put(m.pod().name(), new HostedPod(named.name(), m)));
    dispatcher.submit(named);
    return named.name();
  }

  /** Dispatches, and takes note of the actions. */
  public Turn dispatch() {
    Map<String, Gang> gangOf = new HashMap<>();
    Set<String> guaranteed = new HashSet<>();
    for (Gang gang : gangs()) {
      gang.members().forEach(member -> gangOf.put(member.pod().name(), gang));
      if (gang.tenant().isPresent() && gang.priority() >= 0) {
        guaranteed.add(gang.name());
      }
    }
    for (HostedPod pod : pods.values()) {
      // A gang that is demoted and evicted at once gets no new record.
      if (pod.isLive() && !dispatcher.record(pod.name()).orElseThrow().guaranteed()) {
        guaranteed.remove(pod.gang);
      }
    }
    ClusterView before = dispatcher.snapshot();
    List<Action> actions = dispatcher.dispatch(now);
    actions.forEach(this::obey);
    Turn turn = new Turn(before, actions, dispatcher.snapshot(), gangOf, guaranteed);
    for (HostedPod pod : pods.values()) {
      if (pod.phase != HostedPod.Phase.WAITING && !PlacementRecord.parse(pod.record).guaranteed()) {
        guaranteed.remove(pod.gang);
      }
    }
    return turn;
  }

  private void obey(Action action) {
    if (action instanceof Action.Start start) {
      for (Placement placement : start.placements()) {
        HostedPod pod = expected(placement.pod().name(), p -> p.node.isEmpty(), action);
        pod.phase = HostedPod.Phase.STARTING;
        pod.node = placement.node();
        pod.record = requireNonNull(start.records().get(pod.name())).encode();
      }
    } else if (action instanceof Action.Evict evict) {
      for (Placement victim : evict.placements()) {
        expected(victim.pod().name(), HostedPod::isLive, action).phase = HostedPod.Phase.EVICTED;
      }
    } else if (action instanceof Action.UpdateRecord update) {
      expected(update.pod(), pod -> !pod.node.isEmpty(), action).record = update.record().encode();
    } else if (action instanceof Action.Reject reject) {
      reject
          .pods()
          .forEach(pod -> pods.remove(expected(pod, p -> p.node.isEmpty(), action).name()));
    }
  }

  private HostedPod expected(String name, Predicate<HostedPod> condition, Action action) {
    HostedPod pod = pods.get(name);
    if (pod == null || !condition.test(pod)) {
      throw new AssertionError(action + ": " + name + " is " + (pod == null ? "gone" : pod.phase));
    }
    return pod;
  }

  /** Changes the cells, after adding the nodes that are new in them. */
  public void reconfigure(CellConfig next) {
    cells = next;
    addNodesOf(next);
    dispatcher.setCells(next);
  }

  /**
   * Replaces the dispatcher, and tells the new one of nodes, gangs and the encoded records, in an
   * order that the seed shuffles. Only a gang's submission is sure to come before its pods.
   */
  public void restart(long seed) {
    Dispatcher next = builder.get().cells(cells).build();
    List<Runnable> reports = new ArrayList<>();
    nodes.values().forEach(node -> reports.add(() -> next.putNode(node)));
    daemonsByNode.forEach((node, daemon) -> reports.add(() -> next.bind(daemon, node)));
    for (Gang gang : gangs()) {
      for (Member member : gang.members()) {
        HostedPod pod = requireNonNull(pods.get(member.pod().name()));
        reports.add(
            () -> {
              next.submit(gang);
              if (!pod.node.isEmpty()) {
                pod.replayTo(next);
              }
            });
      }
    }
    Collections.shuffle(reports, new Random(seed));
    reports.forEach(Runnable::run);
    dispatcher = next;
  }

  /** Ends every pod, daemons too, and heals every node and card. */
  public void drain() {
    List.copyOf(terms.keySet()).forEach(this::withdraw);
    daemonsByNode.values().forEach(daemon -> dispatcher.gone(daemon.name()));
    daemonsByNode.clear();
    heal();
  }

  /** Makes every node ready and every card healthy. */
  public void heal() {
    for (Node node : List.copyOf(nodes.values())) {
      Node healed = node.withReady(true);
      for (Gpu gpu : node.gpus()) {
        healed = gpu.healthy() ? healed : healed.withGpuHealth(gpu.index(), true);
      }
      putNode(healed);
    }
  }

  /** Adds a node or changes the one of its name. */
  public void putNode(Node node) {
    nodes.put(node.name(), node);
    dispatcher.putNode(node);
  }

  private void addNodesOf(CellConfig config) {
    for (Node node : config.impliedNodes()) {
      if (!nodes.containsKey(node.name())) {
        long cpu = node.gpus().size() * CPU_PER_CARD + CPU_FOR_DAEMONS;
        putNode(node.toBuilder().allocatable(Resource.CPU, cpu).build());
      }
    }
  }

  /** Removes a node with its pods, and adds it again empty. */
  void replaceNode(Node node) {
    dispatcher.removeNode(node.name());
    pods.values().removeIf(pod -> pod.node.equals(node.name()));
    daemonsByNode.remove(node.name());
    dispatcher.putNode(node);
  }

  void withdraw(String gang) {
    terms.remove(gang);
    pods.values().removeIf(pod -> pod.gang.equals(gang));
    dispatcher.withdraw(gang);
  }

  /** Submits one more member like this one. */
  void addTwinOf(HostedPod pod) {
    Member twin = pod.member.withPod(pod.member.pod().withName(pod.gang + "-t" + ++lastName));
    pods.put(twin.pod().name(), new HostedPod(pod.gang, twin));
    dispatcher.submit(requireNonNull(terms.get(pod.gang)).withMembers(List.of(twin)));
  }

  void end(HostedPod pod, boolean well) {
    pods.remove(pod.name());
    if (well) {
      succeeded.merge(pod.gang, 1, Integer::sum);
      dispatcher.succeeded(pod.name());
    } else {
      dispatcher.gone(pod.name());
    }
  }

  int succeeded(String gang) {
    return succeeded.getOrDefault(gang, 0);
  }

  void pass(Duration time) {
    now = now.plus(time);
  }
}
