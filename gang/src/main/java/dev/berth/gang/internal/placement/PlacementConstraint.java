package dev.berth.gang.internal.placement;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Gpu;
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
    Set<String> avoided,
    List<Closure> closures,
    Set<String> barredModels,
    long mostDeviceCost)
    implements NodeRanker {

  PlacementConstraint withCells(CellRanker other) {
    return new PlacementConstraint(
        pod, other, cards, allowed, slots, avoided, closures, barredModels, mostDeviceCost);
  }

  PlacementConstraint within(Set<String> barred, long cost) {
    return barred.isEmpty() && cost == Long.MAX_VALUE
        ? this
        : new PlacementConstraint(
            pod, cells, cards, allowed, slots, avoided, closures, barred, cost);
  }

  /**
   * Returns the simplest ranker with this effect, so that ordinary pods share their shape's index.
   */
  @Nullable NodeRanker orNull() {
    boolean confines =
        !allowed.isEmpty()
            || slots != null
            || !avoided.isEmpty()
            || !closures.isEmpty()
            || !barredModels.isEmpty()
            || mostDeviceCost < Long.MAX_VALUE
            || (cells == null && cards != ALL_GPUS);
    return confines ? this : cells;
  }

  Allocation charged(Allocation found, NodeState node) {
    return cells == null ? found : cells.charged(found, node);
  }

  boolean admits(NodeState node) {
    return (allowed.isEmpty() || allowed.contains(node.name()))
        && (slots == null || slots.get(node.slot()))
        && !avoided.contains(node.name())
        && closureOf(node) == null;
  }

  private @Nullable Closure closureOf(NodeState node) {
    for (int i = 0; i < closures.size(); i++) {
      if (closures.get(i).slots().get(node.slot())) {
        return closures.get(i);
      }
    }
    return null;
  }

  @Override
  public Object key() {
    return List.of(
        cells == null ? cards : cells.key(),
        allowed,
        slots == null ? "" : slots,
        avoided,
        closures.stream().map(Closure::slots).toList(),
        barredModels,
        mostDeviceCost);
  }

  @Override
  public int rank(NodeState node) {
    if (!admits(node)) {
      return REFUSED;
    }
    int rank = cells == null ? MAX_RANK : cells.rank(node);
    boolean anyCards = barredModels.isEmpty() && (cells != null || cards == ALL_GPUS);
    return anyCards || rank == REFUSED || CardFit.fits(pod, node, allowedGpus(node))
        ? rank
        : REFUSED;
  }

  @Override
  public long allowedGpus(NodeState node) {
    long open = cells == null ? cards : cells.allowedGpus(node);
    for (Gpu gpu : barredModels.isEmpty() ? List.<Gpu>of() : node.node().gpus()) {
      open &= barredModels.contains(gpu.model()) ? ~(1L << gpu.index()) : ALL_GPUS;
    }
    return open;
  }

  /** After {@link #rank}, every card that this pod or one like it might get there. */
  long offeredGpus() {
    return cells == null ? cards : cells.offeredGpus();
  }

  @Override
  public Reason reason(NodeState node) {
    Closure closure = closureOf(node);
    if (closure != null) {
      return closure.why().apply(node);
    }
    return cells != null && admits(node)
        ? cells.reason(node)
        : Reason.of(ReasonCode.NODE_NOT_ALLOWED, "", "not allowed for this pod");
  }
}
