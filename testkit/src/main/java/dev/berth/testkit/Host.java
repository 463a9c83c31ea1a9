package dev.berth.testkit;

import static dev.berth.testkit.internal.oracle.Assertions.require;
import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.Maintenance;
import dev.berth.gang.model.Member;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.testkit.internal.host.HostedGang;
import dev.berth.testkit.internal.host.HostedPod;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.testkit.internal.oracle.MoveRules;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A simulated embedder of a {@link Dispatcher}. It keeps its own books of nodes, pods and encoded
 * records from the actions it is given, and answers those only when a {@link HostEvent} says so:
 * victims are slow, starts may fail, and moved pods are replaced by new ones. Each call takes time
 * linear in pods. Not thread-safe.
 */
public final class Host {
  private static final long CPU_PER_CARD = 8000;
  private static final long CPU_FOR_DAEMONS = 2000;

  final Map<String, HostedGang> gangs = new LinkedHashMap<>();
  final Map<String, HostedPod> pods = new LinkedHashMap<>();
  final Map<String, Node> nodes = new LinkedHashMap<>();
  final Map<String, Pod> daemonsByNode = new LinkedHashMap<>();

  /** By name, those that have not ended. */
  final Map<String, Maintenance> windows = new LinkedHashMap<>();

  /** Sets up each later dispatcher before it is told of nodes and pods. */
  Consumer<Dispatcher> afterBuild = unused -> {};

  long lastName;

  private final Supplier<Dispatcher.Builder> builder;
  private final Map<String, MoveRules> moves = new HashMap<>();
  private Dispatcher dispatcher;
  private CellConfig cells;
  private @Nullable List<Queue> tree;
  private @Nullable Queues queues;
  private @Nullable JobOrder order;
  private Instant now = Instant.EPOCH;
  private long dispatches;

  Host(Supplier<Dispatcher.Builder> builder, CellConfig cells, @Nullable List<Queue> tree) {
    this.builder = builder;
    this.cells = cells;
    this.tree = tree;
    dispatcher = newDispatcher();
  }

  /**
   * Starts without cells or queues, and with no nodes until you add them with {@link #putNode}.
   *
   * @param builder asked now and at each restart; the host sets the cells
   */
  public static Host of(Supplier<Dispatcher.Builder> builder) {
    return of(builder, CellConfig.none());
  }

  /**
   * Starts with the nodes that the cells name, each with 8 CPUs a card and 2 more for daemons.
   *
   * @param builder asked now and at each restart; the host sets the cells
   */
  public static Host of(Supplier<Dispatcher.Builder> builder, CellConfig cells) {
    return new Host(builder, cells, null).addNodesOf(cells);
  }

  /** Like {@link #of(Supplier, CellConfig)}, and gives each dispatcher these top-level queues. */
  public static Host of(Supplier<Dispatcher.Builder> builder, CellConfig cells, List<Queue> tree) {
    return new Host(builder, cells, List.copyOf(tree)).addNodesOf(cells);
  }

  private Dispatcher newDispatcher() {
    queues = tree == null ? null : Queues.of(tree);
    Dispatcher.Builder next = builder.get().cells(cells);
    Dispatcher built = (queues == null ? next : next.queues(queues)).build();
    windows.values().forEach(built::putMaintenance);
    if (order != null) {
      built.setJobOrder(order);
    }
    afterBuild.accept(built);
    return built;
  }

  /** The present dispatcher, to ask questions of. The host does not learn of changes made to it. */
  public Dispatcher dispatcher() {
    return dispatcher;
  }

  /** The present dispatcher's queues, to ask questions of, if the host was given any. */
  public Optional<Queues> queues() {
    return Optional.ofNullable(queues);
  }

  List<Queue> tree() {
    return tree == null ? List.of() : tree;
  }

  /** The present cells. */
  public CellConfig cells() {
    return cells;
  }

  /** The time of the next dispatch. It starts at the epoch, and only events move it. */
  public Instant now() {
    return now;
  }

  /**
   * Returns the gangs that have pods or are moving, oldest first, each with the members that it has
   * now.
   */
  public List<Gang> gangs() {
    return gangs.values().stream().map(HostedGang::current).toList();
  }

  /** Submits a gang under a new name, which it returns. Its pods get new names too. */
  public String submit(Gang gang) {
    Gang named = DispatchGenerators.renamed(gang, newName("g")).withSubmittedAt(now);
    HostedGang hosted = new HostedGang(named);
    gangs.put(named.name(), hosted);
    named.members().forEach(member -> add(hosted, member));
    dispatcher.submit(named);
    return named.name();
  }

  String newName(String prefix) {
    return prefix + ++lastName;
  }

  private void add(HostedGang gang, Member member) {
    HostedPod pod = new HostedPod(gang, member);
    gang.add(pod);
    pods.put(pod.name(), pod);
  }

  /** Call once the dispatcher knows that the pod has gone. */
  private void forget(HostedPod pod) {
    pods.remove(pod.name());
    pod.gang.remove(pod);
    if (pod.needsReplacement) {
      pod.gang.toReplace.add(pod.member);
    } else if (pod.node.isEmpty()) {
      // It may have been a replacement.
      movesOf(pod.gang).disturb();
    }
    forgetIfEmpty(pod.gang);
  }

  private void forgetIfEmpty(HostedGang gang) {
    String name = gang.terms.name();
    if (gang.pods().isEmpty()
        && dispatcher.status(name).filter(it -> !it.destination().isEmpty()).isEmpty()) {
      gangs.remove(name);
      moves.remove(name);
      if (gang.succeeded > 0) {
        dispatcher.withdraw(name);
      }
      require(dispatcher.status(name).isEmpty(), () -> name + " has no pods, but is still known");
    }
  }

  /**
   * Dispatches, and takes note of the actions.
   *
   * @throws AssertionError if an action names a pod that is in no state for it, or a move breaks a
   *     rule that spans dispatches
   */
  public Turn dispatch() {
    // A destination is lost once the gang would no longer end there before the window.
    windows.values().forEach(window -> window.nodes().forEach(this::disturbMovesTo));
    windows.values().removeIf(window -> !window.end().isAfter(now));
    Turn turn = new Turn(DispatchTrace.run(dispatcher, now, cells, tree(), order(), gangs()));
    turn.actions().forEach(this::obey);
    dispatches++;
    gangs.values().forEach(gang -> gang.lostAMember = false);
    Eviction.allOf(turn.trace).forEach(this::notePlan);
    for (HostedGang gang : List.copyOf(gangs.values())) {
      movesOf(gang).check(turn.trace, gang.terms.name(), dispatcher);
      forgetIfEmpty(gang);
    }
    return turn;
  }

  private void obey(Action action) {
    if (action instanceof Action.Start start) {
      for (Placement placement : start.placements()) {
        HostedPod pod = expected(placement.pod().name(), p -> p.node.isEmpty(), action);
        pod.phase = HostedPod.Phase.STARTING;
        pod.node = placement.node();
        pod.record = requireNonNull(start.records().get(pod.name()));
      }
    } else if (action instanceof Action.Evict evict) {
      for (Placement victim : evict.placements()) {
        HostedPod pod = expected(victim.pod().name(), HostedPod::isLive, action);
        pod.phase = HostedPod.Phase.EVICTED;
        pod.needsReplacement = evict.reason() == EvictionReason.MOVE;
      }
      if (evict.reason() == EvictionReason.BACKFILL_OVERRUN) {
        hosted(evict.gang()).barredBy.add(evict.forGang());
      }
    } else if (action instanceof Action.Stop stop) {
      for (Attempt attempt : stop.attempts()) {
        HostedPod pod = expected(attempt.pod().name(), HostedPod::isLive, action);
        pod.phase = HostedPod.Phase.EVICTED;
        pod.evictedBy = null;
        pod.needsReplacement = true;
      }
    } else if (action instanceof Action.UpdateRecord update) {
      expected(update.pod(), pod -> !pod.node.isEmpty(), action).record = update.record();
    } else if (action instanceof Action.Reject reject) {
      reject.pods().forEach(pod -> forget(expected(pod, p -> p.node.isEmpty(), action)));
    }
  }

  private void notePlan(Eviction eviction) {
    Action.Evict evict = eviction.action();
    HostedPod.Plan plan =
        evict.reason() == EvictionReason.BACKFILL_OVERRUN || eviction.isADrain()
            ? null
            : new HostedPod.Plan(evict.forGang(), dispatches, eviction.planStart());
    evict
        .placements()
        .forEach(victim -> requireNonNull(pods.get(victim.pod().name())).evictedBy = plan);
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
    disturbMoves();
  }

  /**
   * Replaces the top-level queues.
   *
   * @throws IllegalStateException if the host was given none
   */
  public void updateQueues(List<Queue> next) {
    queues()
        .orElseThrow(() -> new IllegalStateException("this host has no queues; give Host.of some"))
        .update(next);
    tree = List.copyOf(next);
    disturbMoves();
  }

  /**
   * Sets the order of jobs, now and after each restart. The checks know only of an order set here.
   */
  public void setJobOrder(JobOrder next) {
    dispatcher.setJobOrder(next);
    order = next;
  }

  JobOrder order() {
    return order == null ? JobOrder.age() : order;
  }

  /** Announces a window, now and after each restart. It replaces the one of its name. */
  public void putMaintenance(Maintenance window) {
    dispatcher.putMaintenance(window);
    windows.put(window.name(), window);
  }

  void removeMaintenance(String name) {
    dispatcher.removeMaintenance(name);
    windows.remove(name);
  }

  /**
   * Replaces the dispatcher, and tells the new one of nodes, gangs and the encoded records, in an
   * order that the seed shuffles. Only a gang's submission is sure to come before its pods.
   */
  public void restart(long seed) {
    Dispatcher next = newDispatcher();
    next.restoreUsageHistory(dispatcher.usageHistory());
    List<Runnable> reports = new ArrayList<>();
    nodes.values().forEach(node -> reports.add(() -> next.putNode(node)));
    daemonsByNode.forEach((node, daemon) -> reports.add(() -> next.bind(daemon, node)));
    for (HostedGang gang : gangs.values()) {
      for (HostedPod pod : gang.pods()) {
        reports.add(
            () -> {
              next.submit(gang.asRecorded());
              if (!pod.node.isEmpty()) {
                pod.replayTo(next);
              }
            });
      }
    }
    Collections.shuffle(reports, new Random(seed));
    reports.forEach(Runnable::run);
    dispatcher = next;
    disturbMoves();
    for (HostedGang gang : List.copyOf(gangs.values())) {
      if (gang.pods().stream().allMatch(pod -> pod.node.isEmpty())) {
        // No record tells of its moves.
        moves.remove(gang.terms.name());
      }
      forgetIfEmpty(gang);
    }
  }

  private MoveRules movesOf(HostedGang gang) {
    return moves.computeIfAbsent(gang.terms.name(), unused -> new MoveRules());
  }

  /** Notes an event that may cost any moving gang its destination. */
  void disturbMoves() {
    moves.values().forEach(MoveRules::disturb);
  }

  /** Notes an event that may cost the gangs that move to a node their destination. */
  void disturbMovesTo(String node) {
    moves.values().forEach(rules -> rules.disturb(node));
  }

  /** Ends every pod, daemons too, and every maintenance window, and heals every node and card. */
  public void drain() {
    List.copyOf(gangs.keySet()).forEach(this::withdraw);
    daemonsByNode.values().forEach(daemon -> dispatcher.gone(daemon.name()));
    daemonsByNode.clear();
    List.copyOf(windows.keySet()).forEach(this::removeMaintenance);
    heal();
  }

  /** Makes every node ready and every card healthy. */
  public void heal() {
    for (Node node : List.copyOf(nodes.values())) {
      Node healed = node.withReady(true);
      for (Gpu gpu : node.gpus()) {
        healed = gpu.healthy() ? healed : healed.withGpuHealthy(gpu.index(), true);
      }
      putNode(healed);
    }
  }

  /** Adds a node or changes the one of its name. */
  public void putNode(Node node) {
    if (!node.equals(nodes.put(node.name(), node))) {
      disturbMovesTo(node.name());
    }
    dispatcher.putNode(node);
  }

  private Host addNodesOf(CellConfig config) {
    for (Node node : config.impliedNodes()) {
      if (!nodes.containsKey(node.name())) {
        long cpu = node.gpus().size() * CPU_PER_CARD + CPU_FOR_DAEMONS;
        putNode(node.toBuilder().allocatable(Resource.CPU, cpu).build());
      }
    }
    return this;
  }

  /** Removes a node with its pods. */
  void removeNode(String node) {
    dispatcher.removeNode(node);
    disturbMovesTo(node);
    nodes.remove(node);
    daemonsByNode.remove(node);
    for (HostedPod pod : pods.values().stream().filter(pod -> pod.node.equals(node)).toList()) {
      pod.gang.lostAMember |= pod.isLive();
      forget(pod);
    }
  }

  void withdraw(String gang) {
    dispatcher.withdraw(gang);
    HostedGang hosted = hosted(gang);
    List.copyOf(hosted.pods()).forEach(this::forget);
    forgetIfEmpty(hosted);
  }

  /** Reports new terms for a known pod. */
  void change(HostedPod pod, Member member) {
    pod.gang.change(pod, member);
    dispatcher.submit(pod.gang.terms.withMembers(List.of(member)));
  }

  /** Submits one more member like this one. */
  void addTwinOf(HostedPod pod) {
    movesOf(pod.gang).disturb();
    addLike(pod.gang, pod.member);
  }

  private void addLike(HostedGang gang, Member member) {
    Member twin = member.withPod(member.pod().withName(newName(gang.terms.name() + "-t")));
    add(gang, twin);
    dispatcher.submit(gang.terms.withMembers(List.of(twin)));
  }

  /** Submits the replacement of a moved pod that has yet to leave. */
  void replaceEarly(HostedPod pod) {
    pod.needsReplacement = false;
    addLike(pod.gang, pod.member);
  }

  /** Submits replacements for the moved pods that have gone. Returns whether there were any. */
  boolean replaceMoved() {
    boolean any = false;
    for (HostedGang gang : gangs.values()) {
      any |= !gang.toReplace.isEmpty();
      gang.toReplace.forEach(member -> addLike(gang, member));
      gang.toReplace.clear();
    }
    return any;
  }

  void end(HostedPod pod, boolean well) {
    pod.gang.lostAMember |= !well && pod.isLive();
    if (well) {
      pod.gang.succeeded++;
      dispatcher.succeeded(pod.name());
    } else {
      dispatcher.gone(pod.name());
    }
    forget(pod);
  }

  HostedGang hosted(String gang) {
    return requireNonNull(gangs.get(gang), gang);
  }

  void pass(Duration time) {
    now = now.plus(time);
  }
}
