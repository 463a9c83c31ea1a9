package dev.berth.gang.internal.autoscale;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.placement.GangPlacer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The new nodes chosen so far, and the cheapest further ones on which one job would fit. */
final class NewNodeSelector {
  private static final Comparator<List<NodeGroup.NewNode>> CHEAPEST =
      Comparator.<List<NodeGroup.NewNode>>comparingDouble(newNodes -> total(newNodes, Resource.GPU))
          .thenComparingDouble(newNodes -> total(newNodes, Resource.CPU))
          .thenComparingDouble(newNodes -> total(newNodes, Resource.MEMORY));

  private final Ledger ledger;
  private final TrialPlacer placer;
  private final List<NodeGroup> groups;
  private final List<NodeGroup.NewNode> chosen = new ArrayList<>();

  /** For each group, the positions of the nodes that are chosen. */
  private final Map<NodeGroup, NavigableSet<Integer>> taken = new HashMap<>();

  NewNodeSelector(Ledger ledger, TrialPlacer placer, List<NodeGroup> groups) {
    this.ledger = ledger;
    this.placer = placer;
    this.groups = groups;
    groups.forEach(group -> taken.put(group, new TreeSet<>()));
  }

  List<NodeGroup.NewNode> chosen() {
    return List.copyOf(chosen);
  }

  /** Starts a job's minimum or next extra, on more nodes if need be. Returns whether it could. */
  boolean provideFor(Job job, GangPlacer.Limit limit) {
    if (placer.place(job, limit)) {
      return true;
    }
    List<NodeGroup.NewNode> best =
        groups.stream()
            .map(group -> fewestFor(job, limit, List.of(group)))
            .filter(newNodes -> !newNodes.isEmpty())
            .min(CHEAPEST)
            .orElseGet(() -> groups.size() > 1 ? fewestFor(job, limit, groups) : List.of());
    add(best);
    chosen.addAll(best);
    best.forEach(newNode -> takenOf(newNode.group()).add(newNode.position()));
    return !best.isEmpty() && placer.place(job, limit);
  }

  /** Offers ever more nodes from each group until the job fits, and returns those that it uses. */
  private List<NodeGroup.NewNode> fewestFor(Job job, GangPlacer.Limit limit, List<NodeGroup> from) {
    int members = job.minimumMet() ? 1 : placer.unstarted(job).size();
    // A domain that is partly taken may be too small, and must be passed over.
    int most = members + from.stream().mapToInt(NodeGroup::domainSize).max().orElse(1) - 1;
    int each = Bisection.least(most, count -> !usedBy(job, limit, from, count).isEmpty());
    return each == 0 ? List.of() : usedBy(job, limit, from, each);
  }

  private List<NodeGroup.NewNode> usedBy(
      Job job, GangPlacer.Limit limit, List<NodeGroup> from, int each) {
    List<NodeGroup.NewNode> offered = new ArrayList<>();
    for (NodeGroup group : from) {
      NavigableSet<Integer> positions = takenOf(group);
      int first = positions.isEmpty() ? 0 : positions.last() + 1;
      int left = group.template().maxCount() - positions.size();
      // If fewer are left than are offered, later positions are offered, in the next domain.
      for (int i = Math.max(0, each - left); i < each; i++) {
        offered.add(group.newNode(first + i));
      }
    }
    try (Transaction trial = ledger.begin()) {
      add(offered);
      List<NodeGroup.NewNode> used =
          offered.isEmpty() || !placer.place(job, limit) ? List.of() : used(offered);
      trial.rollback();
      return used;
    }
  }

  private NavigableSet<Integer> takenOf(NodeGroup group) {
    return requireNonNull(taken.get(group));
  }

  static void add(List<NodeGroup.NewNode> newNodes) {
    newNodes.forEach(newNode -> newNode.group().add(newNode));
  }

  /** Returns the nodes on which a pod other than their daemons has started. */
  List<NodeGroup.NewNode> used(List<NodeGroup.NewNode> newNodes) {
    return newNodes.stream()
        .filter(newNode -> livePodsOn(newNode) > newNode.group().template().daemons().size())
        .toList();
  }

  private long livePodsOn(NodeGroup.NewNode newNode) {
    return requireNonNull(ledger.node(newNode.node().name())).allocations().stream()
        .filter(allocation -> allocation.isLive())
        .count();
  }

  private static double total(List<NodeGroup.NewNode> newNodes, Resource resource) {
    return newNodes.stream()
        .mapToDouble(newNode -> (double) newNode.node().allocatable().get(resource))
        .sum();
  }
}
