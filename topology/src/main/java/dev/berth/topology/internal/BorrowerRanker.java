package dev.berth.topology.internal;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import java.util.List;

/** For a pod without a guarantee: cards in no cell first, then cells that no tenant has bound. */
final class BorrowerRanker extends CellRanker {
  private final Pod pod;

  BorrowerRanker(Cells cells, CellRequest request, Pod pod) {
    super(cells, request, pod);
    this.pod = pod;
  }

  @Override
  public Object key() {
    return List.of(cells, request, leftToScores);
  }

  @Override
  boolean suitsCardlessPod(NodeSlice slice) {
    return slice.bindings.isEmpty();
  }

  @Override
  void offerPlaces(NodeState node, List<NodeSlice> slices, long candidates) {
    long outside = candidates;
    for (int i = 0; i < slices.size(); i++) {
      NodeSlice slice = slices.get(i);
      outside &= ~slice.cards;
      if (request.mayUse(slice.chain.name)) {
        long usable = candidates & slice.cards;
        long unbound = usable & ~slice.boundCards();
        consider(slice, node, unbound, true);
        if (unbound != usable) {
          consider(slice, node, usable, false);
        }
      }
    }
    if (request.mayUse(CellRequest.OUTSIDE) && outside != 0 && CardFit.fits(pod, node, outside)) {
      offerOutside(outside);
    }
  }

  private void consider(NodeSlice slice, NodeState node, long usable, boolean unbound) {
    if (finder.find(slice, node, usable)) {
      int rank = Ranks.of(unbound, finder.span, roomUpTo(slice, slice.chain.top));
      offer(rank, slice, node, usable, List.of());
    }
  }

  @Override
  public Reason reason(NodeState node) {
    return Reason.of(ReasonCode.OUTSIDE_CELLS, "", "without room in the gang's chain or cell");
  }
}
