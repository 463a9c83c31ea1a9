package dev.berth.gang.internal.placement;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Slots;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.topology.internal.Level;
import java.util.BitSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Counts the members that the nodes have room for, and books nothing. It reads only nodes with
 * cards free and stops at enough, so on a full cluster most requests fail it in a few steps.
 */
public final class RoomCount {
  private static final int TOO_FEW = -1;

  private final ClusterState cluster;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final LaterRoom.@Nullable View later;
  private final Predicate<NodeState> opens;

  private RoomCount(
      ClusterState cluster,
      PlacementRequest request,
      LaterRoom.@Nullable View later,
      Predicate<NodeState> opens) {
    this.cluster = cluster;
    this.ledger = cluster.ledger();
    this.request = request;
    this.later = later;
    this.opens = opens;
  }

  public static RoomCount now(ClusterState cluster, PlacementRequest request) {
    return new RoomCount(cluster, request, null, node -> false);
  }

  /** Returns a count that sees nodes as in a view, if as they are now they pass a test. */
  public RoomCount with(LaterRoom.View view, Predicate<NodeState> which) {
    return new RoomCount(cluster, request, view, which);
  }

  /** Whether the request fits exactly if {@link #mayFit}, limits aside. */
  public boolean isExact() {
    PodSet podSet = request.podSets().get(0);
    return request.podSets().size() == 1
        && !request.isLaidOut()
        && request.job().live() == 0
        && !cluster.hasCells()
        && !cluster.exclusive().anyClaimed()
        && (request.needed() == 1 || podSet.fit().roomInColumns)
        && podSet.pod().hostPorts().isEmpty()
        && request.isLocal(cluster.engine())
        && request.filtersReadOnlySpec(cluster.engine());
  }

  /** False if the request surely does not fit. Without shortcuts it is true. */
  public boolean mayFit() {
    if (!cluster.shortcuts().apply()) {
      return true;
    }
    boolean counted = false;
    for (PodSet podSet : request.podSets()) {
      int wanted = request.needed() - (request.members() - podSet.size());
      if (wanted > 0 && lastNode(podSet, wanted) == TOO_FEW) {
        return false;
      }
      counted |= wanted > 0;
    }
    return counted || mayFitOne();
  }

  /** False if surely no member fits. */
  public boolean mayFitOne() {
    return !cluster.shortcuts().apply()
        || Iterables.any(request.podSets(), podSet -> lastNode(podSet, 1) != TOO_FEW);
  }

  /**
   * For an exact count: returns the node that makes it enough, or null. Those of the view count
   * last.
   */
  public @Nullable NodeState decidingNode() {
    int slot = lastNode(request.podSets().get(0), request.needed());
    return slot == TOO_FEW ? null : ledger.at(slot);
  }

  private int lastNode(PodSet podSet, int wanted) {
    NodeFit fit = podSet.fit();
    Columns columns = ledger.columns();
    BitSet allowed = cluster.allowedNodes(request, podSet);
    BitSet roomy = fit.candidates(columns);
    Tally tally = null;
    for (int slot = Slots.next(allowed, roomy, 0);
        slot >= 0;
        slot = Slots.next(allowed, roomy, slot + 1)) {
      if (fit.mayFit(columns, slot) && !isSeenLater(slot)) {
        tally = tally == null ? new Tally(podSet, wanted) : tally;
        if (tally.isEnoughWith(ledger.at(slot))) {
          return slot;
        }
      }
    }
    if (later == null) {
      return TOO_FEW;
    }
    roomy = later.slots(fit.takesShare());
    for (int slot = Slots.next(roomy, allowed, 0);
        slot >= 0;
        slot = Slots.next(roomy, allowed, slot + 1)) {
      if (fit.hasRoom(later.at(slot)) && isSeenLater(slot)) {
        tally = tally == null ? new Tally(podSet, wanted) : tally;
        if (tally.isEnoughWith(later.at(slot))) {
          return slot;
        }
      }
    }
    return TOO_FEW;
  }

  private boolean isSeenLater(int slot) {
    return later != null && later.slots(false).get(slot) && opens.test(ledger.at(slot));
  }

  /** The members of one pod set so far, by required domain. */
  private final class Tally {
    private final PodSet podSet;
    private final int wanted;
    private final Predicate<NodeState> filters;
    private final @Nullable Level level;
    private final Multiset<Integer> byDomain = HashMultiset.create(1);

    Tally(PodSet podSet, int wanted) {
      this.podSet = podSet;
      this.wanted = wanted;
      filters = cluster.engine().passesSpecFilters(podSet.pod());
      level = request.within().map(cluster.levels()::named).orElse(null);
    }

    boolean isEnoughWith(NodeState node) {
      int domain = level == null ? 0 : level.areaOf(node.slot());
      if (domain < 0
          || !podSet.fit().hasRoom(node)
          || podSet.first().avoided().contains(node.name())
          || !filters.test(node)) {
        return false;
      }
      int here = wanted == 1 ? 1 : NodeCapacity.roomFor(podSet, node, NodeRanker.ALL_GPUS);
      return here >= wanted || byDomain.add(domain, here) + here >= wanted;
    }
  }
}
