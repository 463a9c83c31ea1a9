package dev.berth.scoring;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What is free on a node, or would be with a pod added. A card's room is one number: the lesser of
 * its free share and its free part of memory, in thousandths. Sets of cards are bit masks.
 */
final class FreeCapacity {
  /** The cards of one model and size that have room on the real node. */
  private record CardType(long cards, Gpu example) {
    boolean isLike(CardType other) {
      return cards == other.cards && alike(example, other.example);
    }
  }

  private static final CardType[] NO_TYPES = {};

  final long cpu;
  final long memory;
  private final int[] room;
  private final CardType[] kinds;

  private FreeCapacity(long cpu, long memory, int[] room, CardType[] kinds) {
    this.cpu = cpu;
    this.memory = memory;
    this.room = room;
    this.kinds = kinds;
  }

  static FreeCapacity of(NodeView node) {
    long healthy = node.healthyGpus().bits();
    long idle = node.idleGpus().bits();
    int[] room = new int[Long.SIZE - Long.numberOfLeadingZeros(healthy)];
    long open = 0;
    for (long rest = healthy; rest != 0; rest &= rest - 1) {
      int index = Long.numberOfTrailingZeros(rest);
      room[index] = (idle >>> index & 1) != 0 ? Gpu.WHOLE : roomInUse(node, index);
      open |= room[index] > 0 ? 1L << index : 0;
    }
    return new FreeCapacity(
        node.free(Resource.CPU), node.free(Resource.MEMORY), room, byKind(node, open));
  }

  private static int roomInUse(NodeView node, int index) {
    int share = Math.min(Gpu.WHOLE - 1, node.freeGpuShare(index));
    long size = share == 0 ? 0 : requireNonNull(node.gpu(index)).memory();
    return size == 0
        ? share
        : Math.min(share, (int) ((double) node.freeGpuMemory(index) * Gpu.WHOLE / (double) size));
  }

  private static CardType[] byKind(NodeView node, long cards) {
    CardType[] kinds = NO_TYPES;
    for (long unsorted = cards; unsorted != 0; unsorted &= ~kinds[kinds.length - 1].cards) {
      Gpu first = lowest(node, unsorted);
      long same = 0;
      for (long rest = unsorted; rest != 0; rest &= rest - 1) {
        same |= alike(first, lowest(node, rest)) ? Long.lowestOneBit(rest) : 0;
      }
      kinds = Arrays.copyOf(kinds, kinds.length + 1);
      kinds[kinds.length - 1] = new CardType(same, first);
    }
    return kinds;
  }

  private static boolean alike(Gpu one, Gpu other) {
    return one.memory() == other.memory() && one.model().equals(other.model());
  }

  private static Gpu lowest(NodeView node, long cards) {
    return requireNonNull(node.gpu(Long.numberOfTrailingZeros(cards)));
  }

  /** Returns what is left without this cpu and memory. */
  FreeCapacity minus(long usedCpu, long usedMemory) {
    long cpuLeft = Math.max(0, cpu - usedCpu);
    return new FreeCapacity(cpuLeft, Math.max(0, memory - usedMemory), room, kinds);
  }

  /** Returns what is left with the claim on these cards. */
  FreeCapacity minus(GpuClaim claim, long cards) {
    int[] left = room.clone();
    for (CardType kind : kinds) {
      for (long rest = cards & kind.cards; rest != 0; rest &= rest - 1) {
        int index = Long.numberOfTrailingZeros(rest);
        left[index] = Math.max(0, left[index] - claim.costOn(kind.example));
      }
    }
    return new FreeCapacity(cpu, memory, left, kinds);
  }

  /** Returns what is left with the claim on the fullest cards that take it, as far as any do. */
  FreeCapacity minusTightest(GpuClaim claim) {
    long options = taking(claim);
    long taken = 0;
    while (taken != options && Long.bitCount(taken) < claim.count()) {
      int best = -1;
      for (long rest = options & ~taken; rest != 0; rest &= rest - 1) {
        int index = Long.numberOfTrailingZeros(rest);
        best = best < 0 || room[index] < room[best] ? index : best;
      }
      taken |= 1L << best;
    }
    return minus(claim, taken);
  }

  /** Returns the cards that accept the claim and have room for it. */
  long taking(GpuClaim claim) {
    long cards = 0;
    for (CardType kind : kinds) {
      Gpu card = kind.example;
      int size = claim.costOn(card);
      long roomy = 0;
      for (long rest = kind.cards; rest != 0; rest &= rest - 1) {
        roomy |= room[Long.numberOfTrailingZeros(rest)] >= size ? Long.lowestOneBit(rest) : 0;
      }
      cards |= roomy != 0 && claim.accepts(card) ? roomy : 0;
    }
    return cards;
  }

  /** Of the cards that no claim can tell apart, keeps the lowest. */
  long distinct(long cards) {
    long kept = cards;
    for (CardType kind : kinds) {
      for (long rest = kind.cards & cards; rest != 0; rest &= (rest - 1) & kept) {
        int left = room[Long.numberOfTrailingZeros(rest)];
        for (long later = rest & (rest - 1); later != 0; later &= later - 1) {
          kept &= room[Long.numberOfTrailingZeros(later)] == left ? ~Long.lowestOneBit(later) : -1;
        }
      }
    }
    return kept;
  }

  /** Returns the thousandths left on these cards. */
  int room(long cards) {
    int sum = 0;
    for (long rest = cards; rest != 0; rest &= rest - 1) {
      sum += room[Long.numberOfTrailingZeros(rest)];
    }
    return sum;
  }

  int totalRoom() {
    int sum = 0;
    for (int left : room) {
      sum += left;
    }
    return sum;
  }

  /** The number of {@linkplain #pool pools}: one on most nodes, and none on a full one. */
  int pools() {
    return kinds.length;
  }

  /** Returns the room on the cards of one kind, with all of the node's cpu and memory. */
  FreeGpuPool pool(int number) {
    long kind = kinds[number].cards;
    int idle = 0;
    int partlyUsed = 0;
    int[] leftovers = new int[Long.bitCount(kind)];
    for (long rest = kind; rest != 0; rest &= rest - 1) {
      int left = room[Long.numberOfTrailingZeros(rest)];
      if (left == Gpu.WHOLE) {
        idle++;
      } else if (left > 0) {
        leftovers[partlyUsed++] = left;
      }
    }
    return new FreeGpuPool(
        kinds[number].example, cpu, memory, idle, Arrays.copyOf(leftovers, partlyUsed));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FreeCapacity that
        && cpu == that.cpu
        && memory == that.memory
        && Arrays.equals(room, that.room)
        && Arrays.equals(kinds, that.kinds, (one, another) -> one.isLike(another) ? 0 : 1);
  }

  @Override
  public int hashCode() {
    long model = kinds.length == 0 ? 0 : kinds[0].example.model().hashCode();
    long hash = ((cpu * 1_000_003 + memory) * 1_000_003 + Arrays.hashCode(room)) * 31 + model;
    return (int) ((hash * 0x9E3779B97F4A7C15L) >>> Integer.SIZE);
  }
}
