package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.CardFit;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.internal.search.Steering;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.topology.internal.Claimant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tries every way to seat an ask in one place, within the search's budget of steps.
 *
 * <p>Where members depend on their own node alone, it takes the groups largest first, gives twins
 * nodes in ascending order, and tries one of each set of nodes that are alike. Rules between pods
 * make order and identity matter, so then it tries every group and node at each step.
 */
final class Backtracking {
  private static final int MAX_DEPTH = 512;

  private final GangSearch search;
  private final Workspace space;
  private final Where where;
  private final List<Ask.Group> groups;
  private final Progress progress;
  private final List<Holding> placed = new ArrayList<>();
  private final List<String> nodes = new ArrayList<>();

  /** Whether nodes that have the same room can stand in for each other. */
  private final boolean interchangeable;

  Backtracking(GangSearch search, Where where) {
    this.search = search;
    this.space = search.space;
    this.where = where;
    groups = search.ask.largestFirst();
    progress = new Progress(search.ask);
    interchangeable =
        search.isLocal()
            && !space.hasCells()
            && space.engine.profile().filters().isEmpty()
            && groups.stream().allMatch(group -> group.pod().hostPorts().isEmpty());
    List<Capacity> capacities = capacities();
    for (NodeState node : where.scope().nodes(space.ledger)) {
      if (capacities.stream().anyMatch(capacity -> capacity.fits(node))) {
        nodes.add(node.name());
      }
    }
  }

  /** Returns the holdings, booked in the caller's transaction, or null with none booked. */
  @Nullable List<Holding> solve() {
    if (!hasRoomInAll() || !reachable(0)) {
      return null;
    }
    if (search.ask.needed > MAX_DEPTH || groups.size() > MAX_DEPTH) {
      search.stepsLeft = 0;
    }
    return extend(0, 0) ? placed : null;
  }

  private List<Capacity> capacities() {
    return groups.stream()
        .map(group -> new Capacity(space, search.ask, group, where.claimant()))
        .toList();
  }

  private boolean hasRoomInAll() {
    Resources least = search.ask.least();
    for (Resource resource : least.names()) {
      long free = 0;
      for (String name : nodes) {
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

  /** Whether the groups from this one on could meet the ask, if each had the nodes to itself. */
  private boolean reachable(int firstGroup) {
    search.stepsLeft -= nodes.size() / 8;
    return progress.reachable(group -> groups.indexOf(group) < firstGroup ? 0 : roomFor(group));
  }

  private int roomFor(Ask.Group group) {
    Capacity capacity = new Capacity(space, search.ask, group, where.claimant());
    // A pod that avoids its twins takes a whole domain.
    Optional<String> exclusive =
        group.pod().podAffinities().stream()
            .filter(
                term ->
                    term.anti()
                        && term.required()
                        && term.selects(group.pod().namespace(), group.pod()))
            .map(PodAffinity::topologyKey)
            .findFirst();
    Set<String> domains = new HashSet<>();
    int room = 0;
    for (int i = 0; i < nodes.size() && room < group.size(); i++) {
      NodeState node = node(nodes.get(i));
      int copies = capacity.copies(node);
      String domain = copies == 0 || exclusive.isEmpty() ? null : node.label(exclusive.get());
      room += domain == null ? copies : domains.add(domain) ? 1 : 0;
    }
    return room;
  }

  private boolean extend(int firstGroup, int firstNode) {
    if (progress.done()) {
      return true;
    }
    for (int g = firstGroup;
        g < groups.size() && !search.gaveUp() && reachable(search.isLocal() ? g : 0);
        g++) {
      if (progress.wants(groups.get(g)) && tryNodes(g, g == firstGroup ? firstNode : 0)) {
        return true;
      }
    }
    return false;
  }

  private boolean tryNodes(int g, int firstNode) {
    Set<Object> tried = new HashSet<>();
    for (int n = firstNode; n < nodes.size() && !search.gaveUp(); n++) {
      NodeState node = node(nodes.get(n));
      if (groups.get(g).needs().fits(node) && (!interchangeable || tried.add(likeness(node)))) {
        for (long cards : cardChoices(groups.get(g).pod(), node)) {
          if (trySeat(g, n, cards)) {
            return true;
          }
        }
      }
    }
    return false;
  }

  private boolean trySeat(int g, int n, long cards) {
    search.stepsLeft--;
    Ask.Group group = groups.get(g);
    try (Transaction step = space.ledger.begin()) {
      Claimant claimant = where.claimant().onCards(where.claimant().cards() & cards);
      Holding holding =
          search.book(group, progress.next(group), Scope.of(List.of(nodes.get(n))), claimant);
      if (holding == null) {
        return false;
      }
      placed.add(holding);
      progress.add(group, 1);
      if (search.isLocal() ? extend(g, n) : extend(0, 0)) {
        step.commit();
        return true;
      }
      progress.add(group, -1);
      placed.remove(placed.size() - 1);
      return false;
    }
  }

  /**
   * Returns masks that lead to different cards: one for each kind of card, then the free choice.
   */
  private static List<Long> cardChoices(Pod pod, NodeState node) {
    if (pod.gpuClaims().size() != 1) {
      return List.of(Steering.ALL_GPUS);
    }
    GpuClaim claim = pod.gpuClaims().get(0);
    Map<Object, Long> kinds = new LinkedHashMap<>();
    for (int card : GpuSet.ofBits(CardFit.candidates(claim, node)).toList()) {
      kinds.merge(likeness(node, card), 1L << card, (a, b) -> a | b);
    }
    List<Long> choices = new ArrayList<>(kinds.values());
    if (claim.count() > 1 && kinds.size() > 1) {
      kinds.values().forEach(kind -> choices.add(~kind));
      choices.add(0, Steering.ALL_GPUS);
    }
    return choices;
  }

  private static Object likeness(NodeState node, int card) {
    Gpu gpu = requireNonNull(node.gpu(card));
    return List.of(gpu.model(), gpu.memory(), node.freeGpuShare(card), node.freeGpuMemory(card));
  }

  private Object likeness(NodeState node) {
    List<Object> parts = new ArrayList<>();
    for (Ask.Group group : groups) {
      parts.add(
          group.needs().allowedOn(node) && !group.seats().get(0).avoided().contains(node.name()));
      group.pod().requests().names().forEach(resource -> parts.add(node.free(resource)));
    }
    parts.add(
        HashMultiset.create(
            node.healthyGpus().toList().stream().map(card -> likeness(node, card)).toList()));
    return parts;
  }

  private NodeState node(String name) {
    return requireNonNull(space.ledger.node(name));
  }
}
