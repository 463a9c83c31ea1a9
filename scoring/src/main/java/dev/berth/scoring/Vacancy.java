package dev.berth.scoring;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;

/**
 * What is free on a node, or would be with a pod added. A card's room is one number: the lesser of
 * its free share and its free part of memory, in thousandths. Cards go by their device index.
 */
final class Vacancy {
  final long cpu;
  final long memory;
  private final NodeView node;
  private final int[] room;

  private Vacancy(NodeView node, long cpu, long memory, int[] room) {
    this.node = node;
    this.cpu = cpu;
    this.memory = memory;
    this.room = room;
  }

  static Vacancy of(NodeView node) {
    long healthy = node.healthyGpus().bits();
    long idle = node.idleGpus().bits();
    int[] room = new int[Long.SIZE - Long.numberOfLeadingZeros(healthy)];
    for (long rest = healthy; rest != 0; rest &= rest - 1) {
      int index = Long.numberOfTrailingZeros(rest);
      room[index] = (idle >>> index & 1) != 0 ? Gpu.WHOLE : roomInUse(node, index);
    }
    return new Vacancy(node, node.free(Resource.CPU), node.free(Resource.MEMORY), room);
  }

  private static int roomInUse(NodeView node, int index) {
    int share = Math.min(Gpu.WHOLE - 1, node.freeGpuShare(index));
    long size = share == 0 ? 0 : requireNonNull(node.gpu(index)).memory();
    return size == 0
        ? share
        : Math.min(share, (int) ((double) node.freeGpuMemory(index) * Gpu.WHOLE / (double) size));
  }

  /** Returns what is left without this cpu and memory. */
  Vacancy minus(long usedCpu, long usedMemory) {
    return new Vacancy(node, Math.max(0, cpu - usedCpu), Math.max(0, memory - usedMemory), room);
  }

  /** Returns what is left with the claim on these cards. */
  Vacancy minus(GpuClaim claim, GpuSet cards) {
    int[] left = room.clone();
    for (int index = cards.first(); index >= 0; index = cards.next(index)) {
      left[index] = Math.max(0, left[index] - claim.costOn(card(index)));
    }
    return new Vacancy(node, cpu, memory, left);
  }

  /** Returns what is left with the claim on the fullest cards that take it, as far as any do. */
  Vacancy minusTightest(GpuClaim claim) {
    long taken = 0;
    for (int round = 0; round < claim.count(); round++) {
      int best = -1;
      for (int index = 0; index < room.length; index++) {
        if ((taken >>> index & 1) == 0
            && takes(index, claim)
            && (best < 0 || room[index] < room[best])) {
          best = index;
        }
      }
      taken |= best < 0 ? 0 : 1L << best;
    }
    return minus(claim, GpuSet.ofBits(taken));
  }

  /** Whether this card accepts the claim and has room for it. */
  boolean takes(int index, GpuClaim claim) {
    if (room[index] == 0 || room[index] < claim.share()) {
      return false;
    }
    Gpu card = card(index);
    return claim.accepts(card) && room[index] >= claim.costOn(card);
  }

  /** Whether no claim can tell these two healthy cards apart. */
  boolean alike(int one, int other) {
    return room[one] == room[other] && sameKind(card(one), card(other));
  }

  static boolean sameKind(Gpu one, Gpu other) {
    return one.memory() == other.memory() && one.model().equals(other.model());
  }

  /** One more than the highest index of a healthy card. */
  int indices() {
    return room.length;
  }

  /** Returns the thousandths left on a card; zero if it is unhealthy or absent. */
  int room(int index) {
    return room[index];
  }

  int totalRoom() {
    int sum = 0;
    for (int left : room) {
      sum += left;
    }
    return sum;
  }

  Gpu card(int index) {
    return requireNonNull(node.gpu(index));
  }
}
