package dev.berth.scoring;

import dev.berth.core.plugin.NodeView;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Caches a measure of nodes, since each is rated for many pods. Nodes with equal free capacity
 * share an entry, and a new entry overwrites the one in its slot. Not thread-safe.
 */
final class NodeValueCache {
  /** A free capacity with its value. */
  static final class NodeValue {
    final FreeCapacity free;
    final double value;

    /** The cards chosen for the pod that was last rated here. */
    ChangeScore.@Nullable CardChoice latest;

    NodeValue(FreeCapacity free, double value) {
      this.free = free;
      this.value = value;
    }
  }

  private static final int MAX_SLOTS = 1 << 15;

  final ToDoubleFunction<FreeCapacity> measure;
  private final @Nullable NodeView[] nodes;
  private final @Nullable NodeValue[] byNode;
  private final @Nullable NodeValue[] byCapacity;

  NodeValueCache(ToDoubleFunction<FreeCapacity> measure, int expectedNodes) {
    this.measure = measure;
    int slots = 16 * Integer.highestOneBit(Math.min(MAX_SLOTS / 16, expectedNodes + 1));
    nodes = new NodeView[slots];
    byNode = new NodeValue[slots];
    byCapacity = new NodeValue[slots];
  }

  @SuppressWarnings("ReferenceEquality") // A view is immutable.
  NodeValue of(NodeView node) {
    int slot = System.identityHashCode(node) & (nodes.length - 1);
    NodeValue known = byNode[slot];
    if (known == null || nodes[slot] != node) {
      known = of(FreeCapacity.of(node));
      nodes[slot] = node;
      byNode[slot] = known;
    }
    return known;
  }

  private NodeValue of(FreeCapacity free) {
    int slot = free.hashCode() & (byCapacity.length - 1);
    NodeValue known = byCapacity[slot];
    if (known == null || !known.free.equals(free)) {
      known = new NodeValue(free, measure.applyAsDouble(free));
      byCapacity[slot] = known;
    }
    return known;
  }
}
