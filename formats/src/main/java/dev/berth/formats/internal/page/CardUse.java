package dev.berth.formats.internal.page;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;

/** Adds up a node's cards, in thousandths. */
public final class CardUse {
  private CardUse() {}

  /** Those that pods hold now. */
  static long used(NodeView node) {
    return sum(node, false);
  }

  /** Those that are reserved, less what a backfilled or leaving pod still has of them. */
  public static long idleAndHeld(NodeView node) {
    long reserved = sum(node, true);
    return reserved == 0
        ? 0
        : Math.max(0, Math.min(reserved, node.allocatable(Resource.GPU) - used(node)));
  }

  private static long sum(NodeView node, boolean reserved) {
    long cards = 0;
    for (Placement placement : node.placements()) {
      cards +=
          (placement.state() == Placement.State.RESERVED) == reserved ? placement.gpuCost() : 0;
    }
    return cards;
  }
}
