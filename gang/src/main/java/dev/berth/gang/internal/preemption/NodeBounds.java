package dev.berth.gang.internal.preemption;

import com.google.common.math.LongMath;
import com.google.common.primitives.Longs;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.Occupants;
import java.util.BitSet;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;

/**
 * For one pod set and every node, from sums of resources alone: at most how many members fit now
 * and with its victims gone, and at least what room for one more costs.
 */
final class NodeBounds {
  private static final int[] RESOURCES = {Occupants.GPU, Occupants.CPU, Occupants.MEMORY};

  private final VictimSource source;
  private final long[] asked;
  private final int[] now;
  private final int[] most;
  private final long[] ranks;
  private final long[] works;
  private final long[] youngest;
  private final long[][] rows;
  private final Ledger ledger;
  private long lowestRank = VictimSource.NEVER;
  private final BitSet occupied = new BitSet();

  /** The ranks of one row's entries. */
  private long[] entryRanks = new long[16];

  /** Make it before any victim is taken or member placed. */
  NodeBounds(DispatcherState state, PlacementRequest request, PodSet podSet, VictimSource source) {
    this.source = source;
    Resources requests = podSet.pod().requests();
    asked =
        new long[] {
          requests.get(Resource.GPU), requests.get(Resource.CPU), requests.get(Resource.MEMORY)
        };
    ledger = state.ledger();
    rows = state.occupants().rows();
    now = new int[rows.length];
    most = new int[rows.length];
    ranks = new long[rows.length];
    works = new long[rows.length];
    youngest = new long[rows.length];
    String tenant =
        request.job().guaranteed() && !podSet.pod().gpuClaims().isEmpty()
            ? request.job().spec().tenant().orElseThrow()
            : null;
    BitSet allowed = state.cluster().allowedNodes(request, podSet);
    for (int slot = 0; slot < rows.length; slot++) {
      boolean anyVictim = rankEntries(slot, rows[slot]);
      occupied.set(slot, anyVictim);
      if (allowed.get(slot)) {
        count(slot, rows[slot], podSet.size());
      }
      // Cards that another tenant has bound never become this request's, whoever is taken there.
      if (most[slot] > 0
          && tenant != null
          && state.cluster().cells().belongsToOthers(ledger.at(slot), tenant)) {
        now[slot] = 0;
        most[slot] = 0;
      }
      ranks[slot] = anyVictim && most[slot] > 0 ? -1 : VictimSource.NEVER;
      if (anyVictim && most[slot] > 0 && now[slot] == 0) {
        price(slot, rows[slot]);
      }
    }
  }

  private boolean rankEntries(int slot, long[] row) {
    entryRanks = Longs.ensureCapacity(entryRanks, row.length / Occupants.WIDTH, 0);
    boolean any = false;
    for (int i = 0, at = Occupants.HEADER; at < row.length; i++, at += Occupants.WIDTH) {
      entryRanks[i] = source.leastRank(slot, row, at);
      any |= entryRanks[i] != VictimSource.NEVER;
      lowestRank = Math.min(lowestRank, entryRanks[i]);
    }
    return any;
  }

  private void count(int slot, long[] row, int members) {
    long fitNow = members;
    long fitLater = members;
    for (int resource : RESOURCES) {
      long free = row[resource];
      fitNow = copies(free, asked[resource], fitNow);
      for (int i = 0, at = Occupants.HEADER; at < row.length; i++, at += Occupants.WIDTH) {
        free =
            entryRanks[i] == VictimSource.NEVER
                ? free
                : Math.min(Resources.MAX, free + row[at + resource]);
      }
      fitLater = copies(free, asked[resource], fitLater);
    }
    now[slot] = (int) fitNow;
    most[slot] = (int) fitLater;
  }

  /** Dividing is slow, and seldom needed. */
  private static long copies(long free, long each, long atMost) {
    return free < each
        ? 0
        : each == 0 || atMost <= 1
            ? atMost
            : free - each < each ? 1 : Math.min(atMost, free / each);
  }

  /**
   * Frees the first resource that is short, as if pods could be split. Only the highest rank's work
   * is certain.
   */
  private void price(int slot, long[] row) {
    int resource =
        row[Occupants.GPU] < asked[Occupants.GPU]
            ? Occupants.GPU
            : row[Occupants.CPU] < asked[Occupants.CPU] ? Occupants.CPU : Occupants.MEMORY;
    long lacking = asked[resource] - row[resource];
    for (long left = lacking; left > 0; ) {
      int next = cheapestEntry(slot, row, resource, lacking);
      int at = Occupants.HEADER + next * Occupants.WIDTH;
      long freed = Math.min(lacking, row[at + resource]);
      long work = entryRanks[next] == 0 ? 0 : source.leastWork(slot, row, at);
      work = freed <= left ? work : (long) ((double) work * (double) left / (double) freed);
      works[slot] =
          entryRanks[next] == ranks[slot] ? LongMath.saturatedAdd(works[slot], work) : work;
      ranks[slot] = entryRanks[next];
      youngest[slot] += row[at + Occupants.SEQUENCE];
      entryRanks[next] = VictimSource.NEVER;
      left -= freed;
    }
  }

  /** The lowest rank, and then the least work for what it frees. */
  private int cheapestEntry(int slot, long[] row, int resource, long lacking) {
    int best = -1;
    int bestAt = 0;
    for (int i = 0, at = Occupants.HEADER; at < row.length; i++, at += Occupants.WIDTH) {
      if (entryRanks[i] == VictimSource.NEVER
          || row[at + resource] == 0
          || (best >= 0 && entryRanks[i] > entryRanks[best])) {
        continue;
      }
      if (best < 0
          || entryRanks[i] < entryRanks[best]
          || rate(slot, row, at, resource, lacking) <= rate(slot, row, bestAt, resource, lacking)) {
        best = i;
        bestAt = at;
      }
    }
    return best;
  }

  private double rate(int slot, long[] row, int at, int resource, long lacking) {
    return (double) source.leastWork(slot, row, at)
        / (double) Math.min(lacking, row[at + resource]);
  }

  /** The nodes that may have a victim, whether or not the pod set could use them. */
  IntStream occupied() {
    return occupied.stream();
  }

  /** No victim anywhere has a lower rank. */
  long lowestRank() {
    return lowestRank;
  }

  /** Returns a node without all who may be victims. Ask before any is taken. */
  NodeState cleared(int slot) {
    NodeState node = ledger.at(slot);
    int at = Occupants.HEADER;
    for (Allocation pod : ledger.at(slot).allocations()) {
      if (Occupants.hasEntry(pod)) {
        node =
            source.leastRank(slot, rows[slot], at) == VictimSource.NEVER ? node : node.without(pod);
        at += Occupants.WIDTH;
      }
    }
    return node;
  }

  int fitNow(int slot) {
    return now[slot];
  }

  int fitAtMost(int slot) {
    return most[slot];
  }

  /** False if no victim there can make room. */
  boolean isPromising(int slot) {
    return ranks[slot] != VictimSource.NEVER;
  }

  PreemptionCost cost(int slot) {
    return ranks[slot] < 0 ? PreemptionCost.NOTHING : PreemptionCost.of(ranks[slot], works[slot]);
  }

  long youngest(int slot) {
    return youngest[slot];
  }

  /**
   * Returns the promising ones of some nodes, the lowest bound for each of so many members first.
   */
  PrimitiveIterator.OfInt cheapestFirst(int[] slots, int members) {
    return new Cheapest(slots, members);
  }

  /** A binary heap of slots. */
  private final class Cheapest implements PrimitiveIterator.OfInt {
    private final int[] heap;
    private final int members;
    private int size;

    Cheapest(int[] slots, int members) {
      this.members = members;
      heap = new int[slots.length];
      for (int slot : slots) {
        if (isPromising(slot)) {
          heap[size++] = slot;
        }
      }
      for (int at = size / 2 - 1; at >= 0; at--) {
        sink(at);
      }
    }

    @Override
    public boolean hasNext() {
      return size > 0;
    }

    @Override
    public int nextInt() {
      int first = heap[0];
      heap[0] = heap[--size];
      sink(0);
      return first;
    }

    private void sink(int from) {
      int slot = heap[from];
      int at = from;
      for (int child = 2 * at + 1; child < size; child = 2 * at + 1) {
        child += child + 1 < size && precedes(heap[child + 1], heap[child]) ? 1 : 0;
        if (!precedes(heap[child], slot)) {
          break;
        }
        heap[at] = heap[child];
        at = child;
      }
      heap[at] = slot;
    }

    private boolean precedes(int one, int other) {
      if (ranks[one] != ranks[other]) {
        return ranks[one] < ranks[other];
      }
      long ours = members == 1 ? works[one] : works[one] / Math.min(members, most[one]);
      long theirs = members == 1 ? works[other] : works[other] / Math.min(members, most[other]);
      return ours != theirs
          ? ours < theirs
          : youngest[one] != youngest[other] ? youngest[one] > youngest[other] : one < other;
    }
  }
}
