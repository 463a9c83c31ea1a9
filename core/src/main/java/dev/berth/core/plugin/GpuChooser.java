package dev.berth.core.plugin;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Resources;

/** Picks a pod's cards on a node. It is pure, and reads nothing but its arguments. */
@FunctionalInterface
public interface GpuChooser {
  /**
   * Returns exactly {@code claim.count()} of the candidates, each of which has room for the claim.
   * If the choice leaves no room for a later claim of the same pod, Berth tries others.
   *
   * @param node as it is before any claim of this pod
   */
  GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates);

  /** The default: the fullest cards, which keeps whole ones free. Ties go to the lowest index. */
  static GpuChooser tightest() {
    return (node, claim, candidates) ->
        claim.isWhole()
            ? candidates.lowest(claim.count())
            : BestCards.of(candidates, claim.count(), gpu -> -room(node, claim, gpu));
  }

  /** The emptiest cards, so that few pods share one. Ties go to the lowest index. */
  static GpuChooser emptiest() {
    return (node, claim, candidates) ->
        BestCards.of(candidates, claim.count(), gpu -> room(node, claim, gpu));
  }

  private static double room(NodeView node, GpuClaim claim, int gpu) {
    double room = claim.share() == 0 ? (double) node.freeGpuMemory(gpu) : node.freeGpuShare(gpu);
    // A card that only memory claims use has all its share free, yet is no longer idle.
    return node.idleGpus().contains(gpu) ? room + Resources.MAX / 1024.0 : room;
  }
}
