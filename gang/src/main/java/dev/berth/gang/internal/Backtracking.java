package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.topology.internal.CellRequest;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tries every way to seat an ask in one place, within the search's budget of steps.
 *
 * <p>It takes the groups largest first, gives twins nodes in ascending order, and tries one of each
 * set of nodes that are alike. Where one member can make way for another, the order matters, so
 * then it tries every group and node at each step.
 */
final class Backtracking {
  private static final int MAX_DEPTH = 512;

  /** Looking at so many nodes counts as one step. */
  private static final int NODES_PER_STEP = 8;

  private final GangSearch search;
  private final Workspace space;
  private final Where where;
  private final List<Ask.Group> groups;
  private final Progress progress;
  private final List<Allocation> placed = new ArrayList<>();

  /** By group, the nodes that had room for one member at the start. */
  private final List<List<String>> nodes = new ArrayList<>();

  private final boolean orderMatters;
  private int stepsLeft;
  private boolean skippedCards;
  private boolean ranOut;

  /** Whether nodes that have the same room can stand in for each other. */
  private final boolean interchangeable;

  Backtracking(GangSearch search, Where where, int steps) {
    this.stepsLeft = steps;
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
    orderMatters = search.ask.gainsByNeighbours(space.engine);
    List<NodeState> inScope = where.scope().nodes(space.ledger);
    for (Ask.Group group : groups) {
      Capacity capacity = new Capacity(space, search.ask, group, where.cellRequest());
      nodes.add(inScope.stream().filter(capacity::fits).map(NodeState::name).toList());
    }
  }

  /** Returns the allocations, booked in the caller's transaction, or null with none booked. */
  @Nullable List<Allocation> solve() {
    if (!hasRoomInAll() || !reachable(0)) {
      return null;
    }
    ranOut = search.ask.needed > MAX_DEPTH || groups.size() > MAX_DEPTH;
    return extend(0, 0) ? placed : null;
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
    Resources least = search.ask.least();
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

  /** Whether the groups from this one on could meet the ask, if each had the nodes to itself. */
  private boolean reachable(int firstGroup) {
    return progress.reachable(group -> groups.indexOf(group) < firstGroup ? 0 : roomFor(group));
  }

  private int roomFor(Ask.Group group) {
    Capacity capacity = new Capacity(space, search.ask, group, where.cellRequest());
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
    List<String> names = nodes.get(groups.indexOf(group));
    for (int i = 0; i < names.size() && room < group.size(); i++) {
      stepsLeft -= i % NODES_PER_STEP == NODES_PER_STEP - 1 ? 1 : 0;
      NodeState node = node(names.get(i));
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
        g < groups.size() && mayGoOn() && reachable(orderMatters ? 0 : g);
        g++) {
      if (progress.wants(groups.get(g)) && tryNodes(g, g == firstGroup ? firstNode : 0)) {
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
      if (groups.get(g).needs().fits(node) && (!interchangeable || tried.add(likeness(node)))) {
        CardChoices choices = new CardChoices(groups.get(g).pod(), node);
        skippedCards |= !choices.complete();
        for (long cards : choices.masks()) {
          if (trySeat(g, n, cards)) {
            return true;
          }
        }
      }
    }
    return false;
  }

  private boolean trySeat(int g, int n, long cards) {
    stepsLeft--;
    Ask.Group group = groups.get(g);
    try (Transaction step = space.ledger.begin()) {
      CellRequest cellRequest = where.cellRequest().onCards(where.cellRequest().cards() & cards);
      Allocation allocation =
          search.book(
              group, progress.next(group), Scope.of(List.of(nodes.get(g).get(n))), cellRequest);
      if (allocation == null) {
        return false;
      }
      placed.add(allocation);
      progress.add(group, 1);
      if (orderMatters ? extend(0, 0) : extend(g, n)) {
        step.commit();
        return true;
      }
      progress.add(group, -1);
      placed.remove(placed.size() - 1);
      return false;
    }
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
            node.healthyGpus().toList().stream()
                .map(card -> CardChoices.likeness(node, card))
                .toList()));
    return parts;
  }

  private NodeState node(String name) {
    return requireNonNull(space.ledger.node(name));
  }
}
