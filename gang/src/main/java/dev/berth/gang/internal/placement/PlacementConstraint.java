package dev.berth.gang.internal.placement;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.topology.internal.CellRanker;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a member to the nodes and cards that it may use, and lets the cells rank those. */
record PlacementConstraint(
    Pod pod,
    @Nullable CellRanker cells,
    long cards,
    Set<String> allowed,
    @Nullable BitSet slots,
    Set<String> avoided)
    implements NodeRanker {

  PlacementConstraint withCells(CellRanker other) {
    return new PlacementConstraint(pod, other, cards, allowed, slots, avoided);
  }

  /**
   * Returns the simplest ranker with this effect, so that ordinary pods share their shape's index.
   */
  @Nullable NodeRanker orNull() {
    boolean confines =
        !allowed.isEmpty()
            || slots != null
            || !avoided.isEmpty()
            || (cells == null && cards != ALL_GPUS);
    return confines ? this : cells;
  }

  Allocation charged(Allocation found, NodeState node) {
    return cells == null ? found : cells.charged(found, node);
  }

  boolean admits(NodeState node) {
    return (allowed.isEmpty() || allowed.contains(node.name()))
        && (slots == null || slots.get(node.slot()))
        && !avoided.contains(node.name());
  }

  @Override
  public Object key() {
    return List.of(
        cells == null ? cards : cells.key(), allowed, slots == null ? "" : slots, avoided);
  }

  @Override
  public int rank(NodeState node) {
    if (!admits(node)) {
      return REFUSED;
    }
    if (cells != null) {
      return cells.rank(node);
    }
    return cards == ALL_GPUS || CardFit.fits(pod, node, cards) ? MAX_RANK : REFUSED;
  }

  @Override
  public long allowedGpus(NodeState node) {
    return cells == null ? cards : cells.allowedGpus(node);
  }

  /** After {@link #rank}, every card that this pod or one like it might get there. */
  long offeredGpus() {
    return cells == null ? cards : cells.offeredGpus();
  }

  @Override
  public Reason reason(NodeState node) {
    return cells != null && admits(node)
        ? cells.reason(node)
        : Reason.of(ReasonCode.NODE_NOT_ALLOWED, "", "not allowed for this pod");
  }
}
