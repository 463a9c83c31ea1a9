package dev.berth.core.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Resources;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The cards of one node and how much of each is used. Immutable. */
final class Cards {
  /** A card's word counts its shares in the low half, and the claims that hold it whole above. */
  private static final long WHOLE_HOLDER = 1L << 32;

  private final @Nullable Gpu[] gpus;
  private final long[] shares;
  private final long[] usedMemory;

  /** Shares held on cards that the node does not have. They count against the rest. */
  final long stray;

  final long present;
  final long healthy;
  final long idle;
  final long used;
  final long free;
  final int largestShare;

  /** Whether some card's used memory stopped at the maximum. */
  final boolean saturated;

  private Cards(
      @Nullable Gpu[] gpus,
      long present,
      long healthy,
      long[] shares,
      long[] usedMemory,
      long stray) {
    this.gpus = gpus;
    this.present = present;
    this.healthy = healthy;
    this.shares = shares;
    this.usedMemory = usedMemory;
    this.stray = stray;
    long idleBits = 0;
    long usedSum = 0;
    long freeSum = 0;
    long largest = 0;
    long mostMemory = 0;
    for (long rest = present; rest != 0; rest &= rest - 1) {
      int i = Long.numberOfTrailingZeros(rest);
      long share = usedShare(i);
      long load =
          usedMemory[i] == 0
              ? share
              : Math.max(share, thousandths(usedMemory[i], requireNonNull(gpus[i])));
      usedSum += load;
      mostMemory = Math.max(mostMemory, usedMemory[i]);
      if (isHealthy(i)) {
        idleBits |= (share | usedMemory[i]) == 0 ? 1L << i : 0;
        freeSum += Math.max(0, Gpu.WHOLE - load);
        largest = Math.max(largest, Gpu.WHOLE - share);
      }
    }
    idle = idleBits;
    used = usedSum + stray;
    free = Math.max(0, freeSum - stray);
    largestShare = (int) largest;
    saturated = mostMemory == Resources.MAX;
  }

  static Cards unused(List<Gpu> list) {
    int length = list.isEmpty() ? 0 : list.get(list.size() - 1).index() + 1;
    @Nullable Gpu[] gpus = new Gpu[length];
    long present = 0;
    long healthy = 0;
    for (Gpu gpu : list) {
      gpus[gpu.index()] = gpu;
      present |= 1L << gpu.index();
      healthy |= gpu.healthy() ? 1L << gpu.index() : 0;
    }
    long[] zeros = new long[length];
    return new Cards(gpus, present, healthy, zeros, zeros, 0);
  }

  /** Rounds as {@link GpuClaim#costOn} does. */
  private static long thousandths(long memory, Gpu gpu) {
    return gpu.memory() == 0
        ? 0
        : (long)
            Math.min(Gpu.WHOLE, Math.ceil((double) memory * Gpu.WHOLE / (double) gpu.memory()));
  }

  /** Adds an allocation's claims, or with a sign of -1 takes them off. */
  Cards plus(Allocation allocation, int sign) {
    List<GpuClaim> claims = allocation.pod().gpuClaims();
    if (claims.isEmpty()) {
      return this;
    }
    long[] sharesAfter = shares.clone();
    long[] memory = usedMemory;
    long strayAfter = stray;
    for (int i = 0; i < claims.size(); i++) {
      GpuClaim claim = claims.get(i);
      long held = allocation.gpusByClaim().get(i).bits() & present;
      strayAfter += (long) sign * (claim.count() - Long.bitCount(held)) * claim.share();
      boolean takesMemory = claim.memory() > 0 && !claim.isWhole();
      memory = takesMemory ? memory.clone() : memory;
      for (long rest = held; rest != 0; rest &= rest - 1) {
        int index = Long.numberOfTrailingZeros(rest);
        sharesAfter[index] += sign * (claim.share() + (claim.isWhole() ? WHOLE_HOLDER : 0));
        if (takesMemory) {
          memory[index] = Math.min(Resources.MAX, memory[index] + sign * claim.memory());
        }
      }
    }
    return new Cards(gpus, present, healthy, sharesAfter, memory, strayAfter);
  }

  @Nullable Gpu gpu(int index) {
    return index >= 0 && index < gpus.length ? gpus[index] : null;
  }

  private boolean isHealthy(int index) {
    return index >= 0 && index < Gpu.MAX_PER_NODE && (healthy & 1L << index) != 0;
  }

  private long usedShare(int index) {
    return shares[index] & (WHOLE_HOLDER - 1);
  }

  int freeShare(int index) {
    return isHealthy(index) ? (int) Math.max(0, Gpu.WHOLE - usedShare(index)) : 0;
  }

  long freeMemory(int index) {
    return isHealthy(index) && shares[index] < WHOLE_HOLDER
        ? Math.max(0, requireNonNull(gpus[index]).memory() - usedMemory[index])
        : 0;
  }
}
