package dev.berth.gang.internal.preemption;

import com.google.common.math.LongMath;
import com.google.common.primitives.Longs;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.state.Occupants;

/**
 * At least what room for one more member costs on a node. The cheapest comes first, and then the
 * youngest.
 *
 * @param rank -1 if it may be free
 * @param youngest the latest place in the order of submission among its victims
 */
record NodePrice(int slot, long rank, long work, long youngest) implements Comparable<NodePrice> {
  /** Works prices out from rows. */
  static final class Calculator {
    private final EntryCosts costs;
    private long[] ranks = new long[16];
    private long[] works = new long[16];

    Calculator(EntryCosts costs) {
      this.costs = costs;
    }

    /** Reads a row for the calls that follow. Returns whether it has a victim. */
    boolean read(int slot, long[] row) {
      ranks = Longs.ensureCapacity(ranks, row.length / Occupants.WIDTH, 0);
      boolean any = false;
      for (int i = 0, at = Occupants.HEADER; at < row.length; i++, at += Occupants.WIDTH) {
        ranks[i] = costs.leastRank(slot, row, at);
        any |= ranks[i] != EntryCosts.NEVER;
      }
      return any;
    }

    long freeWithoutVictims(long[] row, int resource) {
      long free = row[resource];
      for (int i = 0, at = Occupants.HEADER; at < row.length; i++, at += Occupants.WIDTH) {
        free =
            ranks[i] == EntryCosts.NEVER
                ? free
                : Math.min(Resources.MAX, free + row[at + resource]);
      }
      return free;
    }

    /**
     * Frees an amount that the victims have, as if pods could be split. Only the highest rank's
     * work is certain. The row must be read again afterwards.
     */
    NodePrice price(int slot, long[] row, int resource, long lacking) {
      works = Longs.ensureCapacity(works, ranks.length, 0);
      for (int i = 0, at = Occupants.HEADER; at < row.length; i++, at += Occupants.WIDTH) {
        works[i] =
            ranks[i] == 0 || ranks[i] == EntryCosts.NEVER ? 0 : costs.leastWork(slot, row, at);
      }
      long rank = -1;
      long total = 0;
      long youngest = 0;
      for (long left = lacking; left > 0; ) {
        int next = cheapestEntry(row, resource, lacking);
        int at = Occupants.HEADER + next * Occupants.WIDTH;
        long freed = Math.min(lacking, row[at + resource]);
        long work =
            freed <= left
                ? works[next]
                : (long) ((double) works[next] * (double) left / (double) freed);
        total = ranks[next] == rank ? LongMath.saturatedAdd(total, work) : work;
        rank = ranks[next];
        youngest = Math.max(youngest, row[at + Occupants.SEQUENCE]);
        ranks[next] = EntryCosts.NEVER;
        left -= freed;
      }
      return new NodePrice(slot, rank, total, youngest);
    }

    /** The lowest rank, and then the least work for what it frees. */
    private int cheapestEntry(long[] row, int resource, long lacking) {
      int best = -1;
      int bestAt = 0;
      for (int i = 0, at = Occupants.HEADER; at < row.length; i++, at += Occupants.WIDTH) {
        if (ranks[i] == EntryCosts.NEVER
            || row[at + resource] == 0
            || (best >= 0 && ranks[i] > ranks[best])) {
          continue;
        }
        if (best < 0
            || ranks[i] < ranks[best]
            || (double) works[i] * (double) Math.min(lacking, row[bestAt + resource])
                <= (double) works[best] * (double) Math.min(lacking, row[at + resource])) {
          best = i;
          bestAt = at;
        }
      }
      return best;
    }
  }

  PreemptionCost cost() {
    return rank < 0 ? PreemptionCost.NOTHING : PreemptionCost.of(rank, work);
  }

  @Override
  public int compareTo(NodePrice other) {
    if (rank != other.rank || work != other.work) {
      return rank != other.rank ? Long.compare(rank, other.rank) : Long.compare(work, other.work);
    }
    return youngest != other.youngest
        ? Long.compare(other.youngest, youngest)
        : Integer.compare(slot, other.slot);
  }
}
