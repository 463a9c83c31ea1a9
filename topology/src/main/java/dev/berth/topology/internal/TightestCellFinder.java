package dev.berth.topology.internal;

import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the most closely linked group of a slice's cards in which a pod fits, and among equals the
 * one that breaks the smallest idle group. One instance serves many searches, one at a time.
 */
final class TightestCellFinder {
  private final Pod pod;
  private final @Nullable GpuClaim onlyClaim;
  private final int fewestCards;

  private int tier;
  private long group;

  /** The {@link CardGroups#span} of the group found. */
  int span;

  /** The cards in the idle group that the pod breaks, or else the idle cards left in its group. */
  int room;

  /** The {@link CardGroups#idleNeighbours} of the group found, which settle a tie. */
  long idleNeighbours;

  TightestCellFinder(Pod pod) {
    this.pod = pod;
    List<GpuClaim> claims = pod.gpuClaims();
    onlyClaim = claims.size() == 1 && pod.deviceClaims().isEmpty() ? claims.get(0) : null;
    int fewest = 0;
    for (int i = 0; i < claims.size(); i++) {
      fewest = Math.max(fewest, claims.get(i).count());
    }
    fewestCards = fewest;
  }

  int fewestCards() {
    return fewestCards;
  }

  /** The cards that could take a part of the pod. */
  long candidates(NodeState node) {
    if (onlyClaim != null) {
      return CardFit.candidates(onlyClaim, node);
    }
    long any = 0;
    for (GpuClaim claim : pod.gpuClaims()) {
      any |= CardFit.candidates(claim, node);
    }
    return any;
  }

  /** Looks among some of the {@link #candidates}, and returns whether the pod fits there. */
  boolean find(NodeSlice slice, NodeState node, long usable) {
    if (Long.bitCount(usable) < fewestCards) {
      return false;
    }
    CardGroups groups = slice.groups;
    for (int at = 0; at < groups.tiers.length; at++) {
      if (findAt(at, groups, node, usable)) {
        tier = at;
        span = groups.span(at);
        return true;
      }
    }
    return false;
  }

  private boolean findAt(int at, CardGroups groups, NodeState node, long usable) {
    long[] masks = groups.tiers[at];
    // Most pods are too large for the lowest tiers, and cells all have the size of the first.
    if (!groups.hasUnevenTiers() && Long.bitCount(masks[0]) < fewestCards) {
      return false;
    }
    long idle = node.idleGpuBits();
    room = Integer.MAX_VALUE;
    for (int i = 0; i < masks.length; i++) {
      long cards = masks[i] & usable;
      if (Long.bitCount(cards) >= fewestCards
          && (onlyClaim != null || CardFit.fits(pod, node, cards))) {
        int broken = groups.roomAround(at, i, idle & usable);
        long linked = groups.idleNeighbours(at, i, idle);
        if (broken < room || (broken == room && linked < idleNeighbours)) {
          room = broken;
          idleNeighbours = linked;
          group = masks[i];
        }
      }
    }
    return room != Integer.MAX_VALUE;
  }

  /** After a {@link #find} that succeeded, returns the cards to choose among. */
  long cards(NodeSlice slice, NodeState node, long usable) {
    if (onlyClaim != null && onlyClaim.isWhole()) {
      return slice.groups.gather(tier, usable & group, fewestCards);
    }
    // Cards that are already shared are equally tight, so the card chooser decides between them.
    boolean sharesOneCard = onlyClaim != null && tier == 0 && room == 0;
    return usable & (sharesOneCard ? ~node.idleGpuBits() : group);
  }
}
