package dev.berth.testkit.internal.contract;

import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeView;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** Nodes of equal size and card usage, with the loosest bounds that {@link NodeRange} allows. */
record LikeNodes(List<NodeView> nodes) implements NodeRange {
  /** Returns ranges that hold the node: itself, with each like one, and with all of them. */
  static List<NodeRange> around(NodeView node, ClusterView cluster) {
    List<NodeView> like =
        cluster.nodes().stream().filter(other -> common(other).equals(common(node))).toList();
    List<NodeRange> ranges = new ArrayList<>(List.of(new LikeNodes(List.of(node))));
    like.stream()
        .filter(other -> !other.name().equals(node.name()))
        .forEach(other -> ranges.add(new LikeNodes(List.of(node, other))));
    if (like.size() > 2) {
      ranges.add(new LikeNodes(like));
    }
    return ranges;
  }

  private static List<Object> common(NodeView view) {
    Node node = view.node();
    return List.of(
        node.allocatable(),
        node.unlimited(),
        node.taints(),
        view.idleGpus().size(),
        view.used(Resource.GPU),
        view.free(Resource.GPU));
  }

  @Override
  public long allocatable(Resource resource) {
    return nodes.get(0).allocatable(resource);
  }

  @Override
  public long minUsed(Resource resource) {
    return amounts(resource, node -> node.used(resource)).min().orElse(0);
  }

  @Override
  public long maxUsed(Resource resource) {
    return amounts(resource, node -> node.used(resource)).max().orElse(Resources.MAX);
  }

  @Override
  public long minAssumed(Resource resource) {
    return amounts(resource, node -> node.assumed(resource)).min().orElse(0);
  }

  @Override
  public long maxAssumed(Resource resource) {
    return amounts(resource, node -> node.assumed(resource)).max().orElse(Resources.MAX);
  }

  private LongStream amounts(Resource resource, ToLongFunction<NodeView> amount) {
    boolean tight = List.of(Resource.CPU, Resource.MEMORY, Resource.GPU).contains(resource);
    return tight ? nodes.stream().mapToLong(amount) : LongStream.empty();
  }

  @Override
  public int healthyGpus() {
    return nodes.get(0).healthyGpus().size();
  }

  @Override
  public int idleGpus() {
    return nodes.get(0).idleGpus().size();
  }

  @Override
  public long freeGpu() {
    return nodes.get(0).free(Resource.GPU);
  }

  @Override
  public List<Taint> taints() {
    return nodes.get(0).node().taints();
  }

  @Override
  public String toString() {
    return "the range " + nodes.stream().map(NodeView::name).toList();
  }
}
