package dev.berth.testkit;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeView;
import dev.berth.testkit.internal.oracle.DeviceClashes;
import dev.berth.testkit.internal.oracle.NodeUsage;
import dev.berth.testkit.internal.oracle.StandardFilters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What must be true of any scheduler, whatever its plugins. Each assertion works from nodes and
 * placements alone, trusting none of the scheduler's sums or counts, and throws {@link
 * AssertionError}. They are meant for tests: each makes several passes over the cluster.
 */
public final class Invariants {
  private Invariants() {}

  /** Asserts that each pod is held once, and that every node's amounts follow from its pods. */
  public static void assertBooksBalance(ClusterView cluster) {
    Map<String, List<Placement>> byNode = new HashMap<>();
    for (Placement placement : cluster.placements()) {
      expect(
          "the placement of " + placement.pod().name(),
          cluster.placement(placement.pod().name()),
          Optional.of(placement));
      byNode.computeIfAbsent(placement.node(), unused -> new ArrayList<>()).add(placement);
    }
    for (NodeView node : cluster.nodes()) {
      List<Placement> held = byNode.getOrDefault(node.name(), List.of());
      expect("the pods of " + node.name(), node.placements(), held);
      NodeUsage usage = new NodeUsage(node.node(), held);
      for (Resource resource : usage.resources()) {
        expect(node.name() + " used " + resource, node.used(resource), usage.used(resource));
        expect(node.name() + " free " + resource, node.free(resource), usage.free(resource));
      }
      for (Gpu gpu : node.node().gpus()) {
        String card = node.name() + " gpu " + gpu.index();
        expect(card + " free share", (long) node.freeGpuShare(gpu.index()), usage.freeShare(gpu));
        expect(card + " free memory", node.freeGpuMemory(gpu.index()), usage.freeMemory(gpu));
        expect(card + " idle", node.idleGpus().contains(gpu.index()), usage.isIdle(gpu));
      }
    }
  }

  /**
   * Asserts that a decision overcommits no node, card or device and breaks no standard rule or
   * claim. Facts may do both, so this is asked of each decision and not of the cluster.
   *
   * @param before a snapshot from just before the decision, without the pod
   */
  public static void assertAllowed(ClusterView before, Placement decided) {
    Node node =
        before
            .node(decided.node())
            .orElseThrow(() -> new AssertionError(decided + ": the node is not known"))
            .node();
    List<String> broken =
        new ArrayList<>(
            new StandardFilters(before, decided.pod()).brokenOn(node, decided.gpusByClaim()));
    broken.addAll(
        DeviceClashes.of(decided, before.node(node.name()).orElseThrow().placements(), node));
    if (!broken.isEmpty()) {
      throw new AssertionError(decided + " breaks " + broken);
    }
  }

  /**
   * Asserts that the same pods hold the same nodes, cards and devices at the same cost, in any
   * order or state.
   */
  public static void assertSameHoldings(ClusterView expected, ClusterView actual) {
    expect("the holdings", holdings(actual), holdings(expected));
  }

  private static Map<String, List<Object>> holdings(ClusterView cluster) {
    Map<String, List<Object>> holdings = new TreeMap<>();
    for (Placement held : cluster.placements()) {
      holdings.put(
          held.pod().name(),
          List.of(held.node(), held.gpusByClaim(), held.devices(), held.gpuCost(), held.pod()));
    }
    return holdings;
  }

  private static void expect(String what, Object actual, Object expected) {
    if (!actual.equals(expected)) {
      throw new AssertionError(what + ": found " + actual + " but expected " + expected);
    }
  }
}
