package dev.berth.gang.internal.autoscale;

import static java.util.Objects.requireNonNull;

import com.google.common.math.IntMath;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.NodeCapacity;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/** Estimates which templates suit each kind of a gang's members, and how many nodes they need. */
final class TemplateMatcher {
  /** A new node of the group has room for so many members of a kind. */
  private record Match(NodeGroup group, int copies) {
    int nodesFor(int members) {
      return IntMath.divide(members, copies, RoundingMode.CEILING);
    }
  }

  private final List<PodSet> podSets;
  private final ToIntFunction<NodeGroup> left;

  /** By pod set, the cheapest first. */
  private final List<List<Match>> matches = new ArrayList<>();

  /** {@code left} tells how many more nodes a group allows. */
  TemplateMatcher(
      ClusterState cluster,
      PlacementRequest request,
      List<NodeGroup> groups,
      ToIntFunction<NodeGroup> left) {
    this.left = left;
    podSets = request.podSets();
    try (Transaction trial = cluster.ledger().begin()) {
      Map<NodeGroup, NodeState> samples = new LinkedHashMap<>();
      groups.forEach(group -> samples.put(group, group.addSample()));
      for (PodSet podSet : podSets) {
        NodeCapacity capacity =
            new NodeCapacity(cluster, request, podSet, cluster.cellRequest(request.job()));
        matches.add(
            groups.stream()
                .map(group -> new Match(group, capacity.copies(requireNonNull(samples.get(group)))))
                .filter(match -> match.copies > 0)
                .sorted(Comparator.comparing(m -> m.group.price(m.nodesFor(podSet.size()))))
                .toList());
      }
      trial.rollback();
    }
  }

  /**
   * Returns ever more generous offers of nodes from some groups. In the first, each kind fills
   * nodes of its cheapest templates. Rules between pods may need the others: a node for each
   * member, and then that from every template that suits it.
   */
  List<Map<NodeGroup, Integer>> offers(List<NodeGroup> from) {
    return List.of(offer(from, true, false), offer(from, false, false), offer(from, false, true));
  }

  private Map<NodeGroup, Integer> offer(List<NodeGroup> from, boolean filled, boolean every) {
    Map<NodeGroup, Integer> counts = new LinkedHashMap<>();
    for (int kind = 0; kind < podSets.size(); kind++) {
      int members = podSets.get(kind).size();
      for (Match suited : matches.get(kind)) {
        Match match = filled ? suited : new Match(suited.group, 1);
        int allowed = left.applyAsInt(match.group) - counts.getOrDefault(match.group, 0);
        if (members > 0 && allowed > 0 && from.contains(match.group)) {
          int nodes = Math.min(allowed, match.nodesFor(members));
          counts.merge(match.group, nodes, Integer::sum);
          members -= every ? 0 : nodes * match.copies;
        }
      }
    }
    counts.replaceAll((group, count) -> group.withSpare(count));
    return counts;
  }
}
