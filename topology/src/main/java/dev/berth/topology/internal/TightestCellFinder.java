package dev.berth.topology.internal;

import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the smallest cell of a slice in which a pod fits, and among equals the one that breaks the
 * smallest idle cell. It visits each cell once. One instance serves many searches, one at a time.
 */
final class TightestCellFinder {
  private final Pod pod;
  private final @Nullable GpuClaim onlyClaim;
  private final int fewestCards;

  /** The level and position of the cell found. */
  int level;

  private int position;

  /** The cards in the idle cell that the pod breaks, or else the idle cards left in its cell. */
  int room;

  TightestCellFinder(Pod pod) {
    this.pod = pod;
    List<GpuClaim> claims = pod.gpuClaims();
    onlyClaim = claims.size() == 1 ? claims.get(0) : null;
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
    long idle = usable & node.idleGpuBits();
    for (int at = 0; at < slice.masks.length; at++) {
      if (slice.chain.size(at) >= fewestCards && findAt(at, slice, node, usable, idle)) {
        return true;
      }
    }
    return false;
  }

  private boolean findAt(int at, NodeSlice slice, NodeState node, long usable, long idle) {
    long[] cells = slice.masks[at];
    int best = Integer.MAX_VALUE;
    for (int i = 0; i < cells.length; i++) {
      long cards = cells[i] & usable;
      if (Long.bitCount(cards) >= fewestCards
          && (onlyClaim != null || CardFit.fits(pod, node, cards))) {
        int broken = roomAround(slice, at, i, idle);
        if (broken < best) {
          best = broken;
          position = i;
        }
      }
    }
    level = at;
    room = best;
    return best != Integer.MAX_VALUE;
  }

  private static int roomAround(NodeSlice slice, int level, int position, long idle) {
    long cell = slice.masks[level][position];
    int room = Long.bitCount(cell & idle);
    int firstCard = position * slice.chain.size(level);
    for (int at = level + 1; at < slice.masks.length && (cell & ~idle) == 0; at++) {
      cell = slice.masks[at][firstCard / slice.chain.size(at)];
      room = (cell & ~idle) == 0 ? slice.chain.size(at) : room;
    }
    return room;
  }

  /** After a {@link #find} that succeeded, returns the cards to choose among. */
  long cards(NodeSlice slice, NodeState node, long usable) {
    if (onlyClaim != null && onlyClaim.isWhole()) {
      return gather(slice, level, position, usable, fewestCards);
    }
    // Cards that are already shared are equally tight, so the card chooser decides between them.
    boolean sharesOneCard = onlyClaim != null && level == 0 && room == 0;
    return usable & (sharesOneCard ? ~node.idleGpuBits() : slice.masks[level][position]);
  }

  /** Takes cards from as few children as it can: the fullest that suffices, else the emptiest. */
  private static long gather(NodeSlice slice, int level, int position, long usable, int count) {
    long cards = slice.masks[level][position] & usable;
    if (Long.bitCount(cards) <= count) {
      return cards;
    }
    int fanout = slice.chain.size(level) / slice.chain.size(level - 1);
    long[] children = slice.masks[level - 1];
    int best = -1;
    int bestCards = 0;
    for (int child = position * fanout; child < (position + 1) * fanout; child++) {
      int has = Long.bitCount(children[child] & usable);
      if (bestCards < count ? has > bestCards : has >= count && has < bestCards) {
        best = child;
        bestCards = has;
      }
    }
    long taken = gather(slice, level - 1, best, usable, count);
    return bestCards >= count
        ? taken
        : taken | gather(slice, level, position, usable & ~taken, count - bestCards);
  }
}
