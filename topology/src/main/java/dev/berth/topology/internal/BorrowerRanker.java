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

  BorrowerRanker(Cells cells, CellRequest cellRequest, Pod pod) {
    super(cells, cellRequest, pod);
    this.pod = pod;
  }

  @Override
  public Object key() {
    return List.of(cells, cellRequest, leftToScores);
  }

  @Override
  boolean isWelcome(Site site) {
    return site.bindings.isEmpty();
  }

  @Override
  void survey(NodeState node, List<Site> sites, long candidates) {
    long outside = candidates;
    for (int i = 0; i < sites.size(); i++) {
      Site site = sites.get(i);
      outside &= ~site.cards;
      if (cellRequest.mayUse(site.chain.name)) {
        long usable = candidates & site.cards;
        long unbound = usable & ~site.boundCards();
        consider(site, node, unbound, true);
        if (unbound != usable) {
          consider(site, node, usable, false);
        }
      }
    }
    if (cellRequest.mayUse(CellRequest.OUTSIDE)
        && outside != 0
        && CardFit.fits(pod, node, outside)) {
      offerOutside(outside);
    }
  }

  private void consider(Site site, NodeState node, long usable, boolean unbound) {
    if (tightest.find(site, node, usable)) {
      int rank = Ranks.of(unbound, site.chain.size(tightest.level), roomUpTo(site, site.chain.top));
      offer(rank, site, node, usable, List.of());
    }
  }

  @Override
  public Reason reason(NodeState node) {
    return Reason.of(ReasonCode.OUTSIDE_CELLS, "", "without room in the gang's chain or cell");
  }
}
