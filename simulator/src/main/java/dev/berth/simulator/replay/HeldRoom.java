package dev.berth.simulator.replay;

import dev.berth.core.plugin.NodeView;
import dev.berth.formats.internal.page.CardUse;
import java.util.List;

/** Counts the cards that stand idle because they are reserved for a job that waits. */
final class HeldRoom {
  private final NodeView[] seen;
  private final long[] held;
  private long total;

  HeldRoom(ReplayInput input) {
    seen = new NodeView[input.nodes().size()];
    held = new long[seen.length];
  }

  /** A node's view is immutable, so only new ones are read. */
  @SuppressWarnings("ReferenceEquality")
  long count(List<NodeView> nodes) {
    for (int i = 0; i < Math.min(seen.length, nodes.size()); i++) {
      if (nodes.get(i) != seen[i]) {
        seen[i] = nodes.get(i);
        total -= held[i];
        held[i] = CardUse.idleAndHeld(seen[i]);
        total += held[i];
      }
    }
    return total;
  }
}
