package dev.berth.gang.internal.placement;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Hands like members their room so that neighbours in rank are neighbours in the tree. */
public final class RankOrder {
  private RankOrder() {}

  /**
   * Returns the same room, in which each domain has consecutive members of each pod set. It returns
   * its argument if that is so already, or if members may not swap.
   */
  public static List<Allocation> of(
      ClusterState cluster, PlacementRequest request, List<Allocation> room) {
    if (room.size() < 3 || request.isLaidOut()) {
      return room;
    }
    List<Level> levels = Lists.reverse(new DomainSelector(cluster, request).levels());
    Map<String, Allocation> byName = Maps.uniqueIndex(room, Allocation::name);
    List<Allocation> sorted = new ArrayList<>(room.size());
    boolean changed = false;
    for (PodSet podSet : request.podSets()) {
      List<Allocation> before =
          podSet.tasks().stream()
              .map(task -> byName.get(task.name()))
              .filter(Objects::nonNull)
              .toList();
      List<Allocation> after = inTreeOrder(before, levels, cluster.ledger());
      changed |= !after.equals(before);
      for (int i = 0; i < after.size(); i++) {
        sorted.add(after.get(i).givenTo(before.get(i).pod()));
      }
    }
    return changed && request.isLocal(cluster.engine()) ? sorted : room;
  }

  /**
   * Groups by each level in turn and then by node. Domains keep the order in which they first come.
   */
  static List<Allocation> inTreeOrder(
      List<Allocation> pods, List<Level> widestFirst, Ledger ledger) {
    if (pods.size() < 3) {
      return pods;
    }
    Map<Integer, List<Allocation>> byDomain = new LinkedHashMap<>();
    for (Allocation pod : pods) {
      int slot = ledger.nodeOf(pod).slot();
      byDomain
          .computeIfAbsent(
              widestFirst.isEmpty() ? slot : widestFirst.get(0).areaOf(slot),
              unused -> new ArrayList<>())
          .add(pod);
    }
    List<Allocation> ordered = new ArrayList<>(pods.size());
    byDomain
        .values()
        .forEach(
            some ->
                ordered.addAll(
                    widestFirst.isEmpty()
                        ? some
                        : inTreeOrder(some, widestFirst.subList(1, widestFirst.size()), ledger)));
    return ordered;
  }

  /** How many domains some room is in, for each level from the widest, and then how many nodes. */
  public static int[] spread(
      ClusterState cluster, PlacementRequest request, List<Allocation> room) {
    int[] slots = room.stream().mapToInt(pod -> cluster.ledger().nodeOf(pod).slot()).toArray();
    return Lists.reverse(new DomainSelector(cluster, request).levels()).stream()
        .mapToInt(level -> (int) Arrays.stream(slots).map(level::areaOf).distinct().count())
        .toArray();
  }
}
