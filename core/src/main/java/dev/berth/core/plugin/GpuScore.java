package dev.berth.core.plugin;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;

/**
 * A prepared score that chooses cards together with the node: the cards it rated are the ones that
 * the pod gets. If several apply, the one with the greatest weight chooses, the first among equals,
 * and all rate its choice. A node's score is the mean over the pod's claims. It can be a lambda:
 * {@code (GpuScore) (node, claim, gpus) -> 50}.
 */
public interface GpuScore extends NodeScore, GpuChooser {
  /** Rates, from 0 to {@link #max}, the claim going onto these cards of the node. */
  double score(NodeView node, GpuClaim claim, GpuSet gpus);

  /** Rates a node for a pod that claims no cards. */
  @Override
  default double score(NodeView node) {
    return 0;
  }

  /** Takes the cards that rate best one by one. Ties go to the lowest index. */
  @Override
  default GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates) {
    return BestCards.of(
        candidates, claim.count(), gpu -> score(node, claim, GpuSet.ofBits(1L << gpu)));
  }
}
