package dev.berth.gang.internal.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.HeldDevices;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.topology.internal.CellRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tries every way to place a request in one domain, within the search's budget of steps.
 *
 * <p>{@link CountingPlacer} goes first, and settles most requests. For the rest, this places one
 * member at a time. It takes the pod sets largest first, gives like members nodes in ascending
 * order, and tries one of each set of nodes that are alike. Where one member can make way for
 * another, the order matters, so then it tries every pod set and node at each step.
 */
final class BacktrackingPlacer {
  private static final int MAX_DEPTH = 512;

  /** Looking at so many nodes counts as one step. */
  private static final int NODES_PER_STEP = 8;

  /** So much of the counting's arithmetic takes about as long as one step. */
  private static final int OPERATIONS_PER_STEP = 2_000;

  /** A trial that searches devices takes about as long as so many others. */
  private static final int STEPS_WITH_DEVICES = 10;

  private final GangPlacer placer;
  private final ClusterState cluster;
  private final CandidateDomain candidate;
  private final List<PodSet> podSets;
  private final MinMemberTracker progress;
  private final List<Allocation> placed = new ArrayList<>();

  /** By pod set, the nodes that had room for one member at the start. */
  private final List<List<String>> nodes = new ArrayList<>();

  private final List<Predicate<NodeState>> filters = new ArrayList<>();
  private final boolean orderMatters;
  private final boolean hasDeviceClaims;
  private int stepsLeft;
  private boolean skippedCards;
  private boolean ranOut;

  /** Whether nodes that have the same room can stand in for each other. */
  private final boolean interchangeable;

  BacktrackingPlacer(GangPlacer placer, CandidateDomain candidate, int steps) {
    this.stepsLeft = steps;
    this.placer = placer;
    this.cluster = placer.cluster();
    this.candidate = candidate;
    podSets = placer.request().largestFirst();
    progress = new MinMemberTracker(placer.request());
    hasDeviceClaims = placer.request().claimsDevices();
    interchangeable =
        placer.roomDecides()
            && !cluster.hasCells()
            && podSets.stream().allMatch(podSet -> podSet.pod().hostPorts().isEmpty());
    orderMatters = placer.request().dependsOnNeighbours(cluster.engine());
    List<NodeState> inScope = candidate.scope().nodes(cluster.ledger());
    for (PodSet podSet : podSets) {
      NodeCapacity capacity =
          new NodeCapacity(cluster, placer.request(), podSet, candidate.cellRequest());
      nodes.add(inScope.stream().filter(capacity::fits).map(NodeState::name).toList());
      filters.add(cluster.engine().passesSpecFilters(podSet.pod()));
    }
  }

  /** Returns the allocations, booked in the caller's transaction, or null with none booked. */
  @Nullable List<Allocation> solve() {
    if (!hasRoomInAll() || !reachable(0)) {
      return null;
    }
    if (CountingPlacer.suits(placer.request())) {
      int share = Math.max(0, stepsLeft / 2);
      long size = placer.request().needed() + nodes.stream().mapToLong(List::size).sum();
      WorkBudget budget = new WorkBudget((share + size) * OPERATIONS_PER_STEP);
      CountingPlacer counting =
          new CountingPlacer(placer, candidate.cellRequest(), podSets, nodes, budget);
      CountRelaxation.Result result = counting.solve();
      stepsLeft -= (int) Math.min(share, budget.spent() / OPERATIONS_PER_STEP);
      if (result != CountRelaxation.Result.UNKNOWN) {
        return result == CountRelaxation.Result.SOLVED ? counting.placed() : null;
      }
    }
    ranOut = placer.request().needed() > MAX_DEPTH || podSets.size() > MAX_DEPTH;
    // Later members may have moved the devices of earlier ones.
    return extend(0, 0) ? new ArrayList<>(Lists.transform(placed, this::booked)) : null;
  }

  int stepsLeft() {
    return stepsLeft;
  }

  /** After a {@link #solve} that failed: whether a way may exist that was not tried. */
  boolean skippedSome() {
    return ranOut || skippedCards;
  }

  private boolean mayGoOn() {
    ranOut |= stepsLeft <= 0;
    return !ranOut;
  }

  private boolean hasRoomInAll() {
    Resources least = placer.request().least();
    List<String> usable = nodes.stream().flatMap(List::stream).distinct().toList();
    for (Resource resource : least.names()) {
      long free = 0;
      for (String name : usable) {
        NodeState node = node(name);
        long here =
            resource.equals(Resource.GPU)
                ? node.healthyGpus().toList().stream().mapToLong(node::freeGpuShare).sum()
                : node.free(resource);
        free = Math.min(Resources.MAX, free + here);
      }
      if (free < least.get(resource)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Whether the pod sets from this one on could meet the request, if each had the nodes to itself.
   */
  private boolean reachable(int firstPodSet) {
    return progress.reachable(
        podSet -> podSets.indexOf(podSet) < firstPodSet ? 0 : roomFor(podSet));
  }

  private int roomFor(PodSet podSet) {
    NodeCapacity capacity =
        new NodeCapacity(cluster, placer.request(), podSet, candidate.cellRequest());
    // With anti-affinity to its own pod set, only one member fits in a domain.
    Optional<String> exclusive =
        podSet.pod().podAffinities().stream()
            .filter(
                term ->
                    term.anti()
                        && term.required()
                        && term.selects(podSet.pod().namespace(), podSet.pod()))
            .map(PodAffinity::topologyKey)
            .findFirst();
    Set<String> domains = new HashSet<>();
    Map<String, Integer> leftByModel = new HashMap<>();
    int room = 0;
    List<String> names = nodes.get(podSets.indexOf(podSet));
    for (int i = 0; i < names.size() && room < podSet.size(); i++) {
      stepsLeft -= i % NODES_PER_STEP == NODES_PER_STEP - 1 ? 1 : 0;
      NodeState node = withoutMovableDevices(names.get(i));
      int copies = withinLimit(podSet, node, capacity.copies(node), leftByModel);
      String domain = copies == 0 || exclusive.isEmpty() ? null : node.label(exclusive.get());
      room += domain == null ? copies : domains.add(domain) ? 1 : 0;
    }
    return room;
  }

  /** Cuts a node's copies to what the limit on its card model leaves, and takes them off that. */
  private int withinLimit(
      PodSet podSet, NodeState node, int copies, Map<String, Integer> leftByModel) {
    List<Gpu> cards = node.node().gpus();
    if (copies == 0
        || cards.isEmpty()
        || !placer.request().job().chargesModels()
        || !Iterables.all(cards, card -> card.model().equals(cards.get(0).model()))) {
      return copies;
    }
    String model = cards.get(0).model();
    int left = leftByModel.computeIfAbsent(model, unused -> placer.mostOnModel(podSet, model));
    leftByModel.put(model, Math.max(0, left - copies));
    return Math.min(copies, left);
  }

  private boolean extend(int firstPodSet, int firstNode) {
    if (progress.done()) {
      return true;
    }
    for (int g = firstPodSet;
        g < podSets.size() && mayGoOn() && reachable(orderMatters ? 0 : g);
        g++) {
      if (progress.wants(podSets.get(g)) && tryNodes(g, g == firstPodSet ? firstNode : 0)) {
        return true;
      }
    }
    return false;
  }

  private boolean tryNodes(int g, int firstNode) {
    Set<Object> tried = new HashSet<>();
    for (int n = firstNode; n < nodes.get(g).size() && mayGoOn(); n++) {
      stepsLeft -= n % NODES_PER_STEP == NODES_PER_STEP - 1 ? 1 : 0;
      NodeState node = node(nodes.get(g).get(n));
      boolean movable = !movableOn(node.name()).isEmpty();
      if (podSets.get(g).fit().fits(withoutMovableDevices(node.name()))
          && (!interchangeable || movable || tried.add(signature(node)))) {
        GpuAssignments choices = new GpuAssignments(podSets.get(g).pod(), node, cluster.hasCells());
        skippedCards |= !choices.complete();
        for (long cards : choices.masks()) {
          if (tryPlacing(g, n, cards)) {
            return true;
          }
        }
      }
    }
    return false;
  }

  private boolean tryPlacing(int g, int n, long cards) {
    stepsLeft -= hasDeviceClaims ? STEPS_WITH_DEVICES : 1;
    PodSet podSet = podSets.get(g);
    String name = nodes.get(g).get(n);
    try (Transaction step = cluster.ledger().begin()) {
      CellRequest cellRequest =
          candidate.cellRequest().onCards(candidate.cellRequest().cards() & cards);
      Allocation allocation =
          makeRoom(name, podSet.pod(), cellRequest.cards())
              ? placer.book(podSet, progress.next(podSet), Scope.of(List.of(name)), cellRequest)
              : null;
      if (allocation == null) {
        return false;
      }
      placed.add(allocation);
      progress.add(podSet, 1);
      if (orderMatters ? extend(0, 0) : extend(g, n)) {
        step.commit();
        return true;
      }
      progress.add(podSet, -1);
      placed.remove(placed.size() - 1);
      return false;
    }
  }

  /** The members on a node whose devices can be chosen anew. */
  private List<Allocation> movableOn(String node) {
    return !hasDeviceClaims
        ? List.of()
        : placed.stream()
            .filter(member -> member.node().equals(node) && !member.devices().isEmpty())
            .map(this::booked)
            .toList();
  }

  private Allocation booked(Allocation member) {
    return requireNonNull(cluster.ledger().allocation(member.name()));
  }

  private NodeState withoutMovableDevices(String name) {
    NodeState node = node(name);
    for (Allocation member : movableOn(name)) {
      node =
          node.without(member).with(member.on(node, member.gpusByClaim(), HeldDevices.NONE, false));
    }
    return node;
  }

  /** Solves the devices of all members on a node together, if one more does not fit as they lie. */
  private boolean makeRoom(String name, Pod pod, long cards) {
    List<Allocation> movable = movableOn(name);
    if (movable.isEmpty() || CardFit.fits(pod, node(name), cards)) {
      return true;
    }

    // A tenant's member is charged to the cells of its cards.
    List<Allocation> moved =
        DeviceFit.makeRoom(
            node(name),
            movable,
            cluster.hasCells() ? null : candidate.cellRequest().cards(),
            pod,
            cards,
            steps -> stepsLeft -= steps);
    if (moved == null) {
      return false;
    }
    movable.forEach(member -> cluster.ledger().remove(member.name()));
    return moved.stream().allMatch(placer::bookWithinLimit);
  }

  private Object signature(NodeState node) {
    return podSets.stream()
        .map(
            set ->
                List.of(
                    set.fit().signatureOn(node),
                    set.first().avoided().contains(node.name()),
                    filters.get(podSets.indexOf(set)).test(node)))
        .toList();
  }

  private NodeState node(String name) {
    return requireNonNull(cluster.ledger().node(name));
  }
}
