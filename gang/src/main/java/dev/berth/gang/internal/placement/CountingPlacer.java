package dev.berth.gang.internal.placement;

import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.CountRelaxation.Option;
import dev.berth.gang.internal.placement.CountRelaxation.Result;
import dev.berth.gang.internal.placement.CountRelaxation.Share;
import dev.berth.topology.internal.CellRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Places a request by counts of like members and like nodes, so that its size hardly matters.
 *
 * <p>The plan knows what each node can hold, but no rule that looks beyond a node. So a request
 * without a plan cannot be placed, while a plan holds only once its members are booked.
 */
final class CountingPlacer {
  private static final int FEW_CLASSES = 256;

  private final GangPlacer placer;
  private final CellRequest cellRequest;
  private final WorkBudget budget;
  private final MemberKinds kinds;
  private final List<NodeClass> classes;
  private final List<Allocation> placed = new ArrayList<>();

  /** What the limit leaves of each resource, learnt from the members that it stops. */
  private final Map<Resource, Long> caps = new TreeMap<>();

  /** {@code nodes} has, for each of the pod sets, the nodes with room for one member. */
  CountingPlacer(
      GangPlacer placer,
      CellRequest cellRequest,
      List<PodSet> podSets,
      List<List<String>> nodes,
      WorkBudget budget) {
    this.placer = placer;
    this.cellRequest = cellRequest;
    this.budget = budget;
    Map<String, Long> allowed = new LinkedHashMap<>();
    for (int kind = 0; kind < podSets.size(); kind++) {
      Predicate<NodeState> passes = lastingRules(podSets.get(kind));
      for (String name : nodes.get(kind)) {
        if (passes.test(node(name))) {
          allowed.merge(name, 1L << kind, (a, b) -> a | b);
        }
      }
    }
    kinds = new MemberKinds(podSets, allowed.keySet().stream().map(this::node).toList());
    Map<Object, NodeClass> alike = new LinkedHashMap<>();
    allowed.forEach(
        (name, allowedKinds) -> {
          NodeClass own = new NodeClass(kinds, allowedKinds, node(name), cellRequest.cards());
          alike.computeIfAbsent(own.signature(), unused -> own).nodes.add(name);
        });
    classes = List.copyOf(alike.values());
  }

  /** Whether enough of a request's members are alike for counting to pay. */
  static boolean suits(PlacementRequest request) {
    return request.podSets().size() <= Math.min(MemberKinds.MAX, request.members() / 2);
  }

  /** The rules whose refusal no other member's coming can lift. */
  private Predicate<NodeState> lastingRules(PodSet podSet) {
    Engine engine = placer.cluster().engine();
    return placer.request().dependsOnNeighbours(engine) || !engine.filtersReadOnlySpec(podSet.pod())
        ? podSet.fit()::hasPortsFree
        : engine.passesFilters(podSet.pod());
  }

  /** If it is solved, the members are booked in the caller's transaction. */
  Result solve() {
    // Giving up a little room makes most large problems small, but a failure then proves nothing.
    if (classes.size() > FEW_CLASSES
        && solveOn(NodeClass.coarsened(classes, FEW_CLASSES)) == Result.SOLVED) {
      return Result.SOLVED;
    }
    return solveOn(classes);
  }

  private Result solveOn(List<NodeClass> nodes) {
    int known;
    do {
      known = caps.size();
      CountPlanner planner = new CountPlanner(placer.request(), kinds, nodes, caps, budget);
      Result result = planner.solve();
      if (result != Result.SOLVED || book(planner, nodes)) {
        return result;
      }
    } while (caps.size() > known);
    return Result.UNKNOWN;
  }

  List<Allocation> placed() {
    return placed;
  }

  private boolean book(CountPlanner plan, List<NodeClass> nodes) {
    placed.clear();
    int[] members = plan.members();
    MinMemberTracker progress = new MinMemberTracker(placer.request());
    Map<Integer, Integer> nodesUsed = new HashMap<>();
    try (Transaction attempt = placer.cluster().ledger().begin()) {
      for (Share load : plan.loads()) {
        NodeClass alike = nodes.get(load.group());
        for (int i = 0; i < load.items(); i++) {
          String node = alike.nodes.get(nodesUsed.merge(load.group(), 1, Integer::sum) - 1);
          if (!bookOn(node, alike, load.option(), members, progress)) {
            return false;
          }
        }
      }
      if (progress.done()) {
        attempt.commit();
      }
      return progress.done();
    }
  }

  private boolean bookOn(
      String node, NodeClass alike, Option load, int[] members, MinMemberTracker progress) {
    Scope scope = Scope.of(List.of(node));
    CardRoom cards = alike.cards;
    for (int kind = 0; kind < members.length; kind++) {
      PodSet podSet = kinds.podSets.get(kind);
      for (int i = 0; i < load.rows()[kind]; i++) {
        // Members that are not wanted are dealt too, so that the others get the cards planned.
        cards = cards == null ? null : requireNonNull(cards.with(kind, load.spread()));
        if (progress.placed(podSet) < members[kind]) {
          CellRequest where = cards == null ? cellRequest : cellRequest.onCards(cards.taken());
          Reason before = placer.limited();
          Allocation allocation = placer.book(podSet, progress.next(podSet), scope, where);
          if (allocation == null) {
            learnCap(before);
            return false;
          }
          placed.add(allocation);
          progress.add(podSet, 1);
        }
      }
    }
    return true;
  }

  /** A reason that is the same object as before is left over from an earlier attempt. */
  @SuppressWarnings("ReferenceEquality")
  private void learnCap(@Nullable Reason before) {
    Reason limited = placer.limited();
    if (limited != null && limited != before && limited.shortage().isPresent()) {
      Shortage shortage = limited.shortage().get();
      long booked =
          placed.stream().mapToLong(each -> Job.costOf(each).get(shortage.resource())).sum();
      caps.putIfAbsent(shortage.resource(), booked + shortage.free());
    }
  }

  private NodeState node(String name) {
    return requireNonNull(placer.cluster().ledger().node(name));
  }
}
