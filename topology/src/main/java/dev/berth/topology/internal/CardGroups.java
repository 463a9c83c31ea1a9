package dev.berth.topology.internal;

import com.google.common.math.IntMath;
import dev.berth.core.model.GpuSet;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The nested groups of one node's cards, as bit masks. Each tier divides all the cards, from single
 * ones up to the node. A tier is a level of cells, or a kind of link whose groups differ in size.
 */
final class CardGroups {
  /** A count of up to 64 cards takes so many bits. */
  private static final int COUNT_BITS = 7;

  final long[][] tiers;

  /** By tier, how far apart its cards are. It is comparable between unlike nodes. */
  private final int[] spans;

  /** By tier and position, the position of the enclosing group. */
  private final int[][] parents;

  /** The tiers that are not cells, tightest first. */
  private final int[] uneven;

  CardGroups(long[][] cells, List<List<GpuSet>> unevenLevels) {
    List<long[]> all = new ArrayList<>();
    for (long[] level : cells) {
      if (all.isEmpty() || level.length < all.get(all.size() - 1).length) {
        all.add(level);
      }
    }
    unevenLevels.forEach(level -> all.add(level.stream().mapToLong(GpuSet::bits).toArray()));
    all.sort(Comparator.comparingInt(tier -> -tier.length));
    tiers = all.toArray(long[][]::new);
    uneven =
        IntStream.range(0, tiers.length)
            .filter(tier -> Arrays.stream(tiers[tier]).map(Long::bitCount).distinct().count() > 1)
            .limit(Long.SIZE / COUNT_BITS)
            .toArray();
    spans = new int[tiers.length];
    parents = new int[tiers.length - 1][];
    for (int tier = tiers.length - 1; tier >= 0; tier--) {
      int largest = Arrays.stream(tiers[tier]).mapToInt(Long::bitCount).max().orElseThrow();
      spans[tier] = IntMath.log2(largest, RoundingMode.CEILING);
      if (tier < parents.length) {
        // A nearer link must rank higher even where its groups are about as large.
        spans[tier] = Math.max(0, Math.min(spans[tier], spans[tier + 1] - 1));
        long[] above = tiers[tier + 1];
        parents[tier] = Arrays.stream(tiers[tier]).mapToInt(g -> holding(above, g)).toArray();
      }
    }
  }

  private static int holding(long[] tier, long cards) {
    int position = 0;
    while ((tier[position] & cards) == 0) {
      position++;
    }
    return position;
  }

  int span(int tier) {
    return spans[tier];
  }

  /** Whether some links show in no cell. */
  boolean hasUnevenTiers() {
    return uneven.length > 0;
  }

  /** The cards in the largest idle group around this one, or else its own idle cards. */
  int roomAround(int tier, int position, long idle) {
    long group = tiers[tier][position];
    int room = Long.bitCount(group & idle);
    int at = position;
    for (int below = tier; below < parents.length && (group & ~idle) == 0; below++) {
      at = parents[below][at];
      group = tiers[below + 1][at];
      room = (group & ~idle) == 0 ? Long.bitCount(group) : room;
    }
    return room;
  }

  /**
   * Orders a tier's groups by the idle cards that they are linked to in uneven tiers, the nearest
   * link first. Taking the least leaves the most links whole.
   */
  long idleNeighbours(int tier, int position, long idle) {
    long counts = 0;
    for (int at : uneven) {
      long around = at < tier ? 0 : tiers[at][holding(tiers[at], tiers[tier][position])];
      counts = counts << COUNT_BITS | Long.bitCount(around & idle);
    }
    return counts;
  }

  /** Takes cards from as few children as it can: the fullest that suffices, else the emptiest. */
  long gather(int tier, long usable, int count) {
    if (Long.bitCount(usable) <= count) {
      return usable;
    }
    long best = 0;
    int bestCards = 0;
    for (long child : tiers[tier - 1]) {
      int has = Long.bitCount(child & usable);
      if (bestCards < count ? has > bestCards : has >= count && has < bestCards) {
        best = child & usable;
        bestCards = has;
      }
    }
    long taken = gather(tier - 1, best, count);
    return bestCards >= count ? taken : taken | gather(tier, usable & ~taken, count - bestCards);
  }
}
