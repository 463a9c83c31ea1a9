package dev.berth.gang.internal.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.search.Scope;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntUnaryOperator;

/** Works out in which of one candidate's domains a pod set takes the fewest, level by level. */
final class Compaction {
  private final ClusterState cluster;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final CandidateDomain candidate;

  /** Those within the candidate, widest first. Among a domain's nodes the scores choose. */
  private final List<Level> levels;

  /** The gang's levels go from the tightest to the widest allowed. */
  Compaction(
      ClusterState cluster,
      PlacementRequest request,
      List<Level> gangsLevels,
      CandidateDomain candidate) {
    this.cluster = cluster;
    this.ledger = cluster.ledger();
    this.request = request;
    this.candidate = candidate;
    String own = candidate.area().domain().level();
    levels =
        Lists.reverse(
            gangsLevels.stream()
                .takeWhile(level -> !level.name().equals(own))
                .filter(level -> !level.name().equals(Domain.NODE))
                .toList());
  }

  /** Whether there is nothing to choose. Counts say too little where rules between pods apply. */
  boolean isIdle() {
    return levels.isEmpty() || !request.podsAreLocal(cluster.engine());
  }

  /** How tight the largest pod set would be. Comparable among the candidates of one level. */
  long price() {
    PodSet largest = request.largestFirst().get(0);
    List<Layout.Cut> cuts =
        request.isLaidOut() && largest.first().layout() != null
            ? requireNonNull(largest.first().layout()).cuts()
            : List.of();
    int members = Math.max(1, Math.min(largest.size(), request.needed()));
    Map<String, Integer> granules = new HashMap<>();
    cuts.stream()
        .filter(Layout.Cut::required)
        .forEach(cut -> granules.merge(cut.level(), Math.min(members, cut.size()), Math::max));
    return tree(
            largest,
            members,
            members,
            tiers(List.of(), granules, Map.of()),
            slot -> Integer.MAX_VALUE)
        .price();
  }

  /** Returns where so many more members go, as far as they fit, beside those that are placed. */
  List<DomainTree.Share> shares(PodSet podSet, int members, Iterable<Allocation> placed) {
    return tree(
            podSet, members, members, tiers(placed, Map.of(), Map.of()), slot -> Integer.MAX_VALUE)
        .divide();
  }

  /**
   * Returns the tiers of the candidate's levels and of further ones.
   *
   * @param granules by level: the members that must lie together there, or 1 if it is only to count
   * @param leastRoom by level: the room that a domain must have
   */
  List<DomainTree.Tier> tiers(
      Iterable<Allocation> placed, Map<String, Integer> granules, Map<String, Integer> leastRoom) {
    Set<Level> all = new LinkedHashSet<>(levels);
    granules.keySet().forEach(name -> all.add(cluster.levels().named(name)));
    List<DomainTree.Tier> tiers = new ArrayList<>();
    for (Level level :
        all.stream()
            .sorted(
                Comparator.comparingDouble(Level::span)
                    .reversed()
                    .thenComparing(level -> level.name().equals(Domain.NODE)))
            .toList()) {
      Set<Integer> used = new HashSet<>();
      placed.forEach(pod -> used.add(level.areaOf(ledger.nodeOf(pod).slot())));
      tiers.add(
          new DomainTree.Tier(
              level,
              granules.getOrDefault(level.name(), 1),
              leastRoom.getOrDefault(level.name(), 1),
              leastRoom.containsKey(level.name()),
              used));
    }
    return tiers;
  }

  /**
   * Counts the room on the nodes that members should use first, if that is enough, and else on all.
   */
  DomainTree tree(
      PodSet podSet,
      int members,
      int countsUpTo,
      List<DomainTree.Tier> tiers,
      IntUnaryOperator mostOnSlot) {
    NodeCapacity capacity = new NodeCapacity(cluster, request, podSet, candidate.cellRequest());
    Scope scope = candidate.scopeFor(podSet, ledger);
    BitSet allowed = cluster.allowedNodes(request, podSet);
    BitSet roomy = podSet.fit().candidates(ledger.columns());
    int[] slots =
        (scope.isAll() && roomy != null ? roomy.stream() : Arrays.stream(scope.slotsIn(ledger)))
            .filter(slot -> allowed.get(slot) && capacity.mayFit(ledger.columns(), slot))
            .toArray();
    int[] room = new int[slots.length];
    BitSet lastResort = new BitSet();
    for (int at = 0; at < slots.length; at++) {
      room[at] =
          Math.min(
              mostOnSlot.applyAsInt(slots[at]), capacity.copies(ledger.at(slots[at]), countsUpTo));
      lastResort.set(at, room[at] > 0 && !capacity.preferred());
    }
    DomainTree preferred =
        new DomainTree(tiers, slots, at -> lastResort.get(at) ? 0 : room[at], members);
    return lastResort.isEmpty() || preferred.capacity() == members
        ? preferred
        : new DomainTree(tiers, slots, at -> room[at], members);
  }
}
