package dev.berth.core.internal.ledger;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Resources;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The cards of one node and how much of each is used. Immutable. */
final class Cards {
  private final @Nullable Gpu[] gpus;
  private final long[] usedShare;
  private final long[] usedMemory;

  /** Shares held on cards that the node does not have. They count against the rest. */
  final long stray;

  final long present;
  final long healthy;
  final long idle;
  final long used;
  final long free;
  final int largestShare;

  private Cards(@Nullable Gpu[] gpus, long[] usedShare, long[] usedMemory, long stray) {
    this.gpus = gpus;
    this.usedShare = usedShare;
    this.usedMemory = usedMemory;
    this.stray = stray;
    long presentBits = 0;
    long healthyBits = 0;
    long idleBits = 0;
    long usedSum = 0;
    long freeSum = 0;
    long largest = 0;
    for (int i = 0; i < gpus.length; i++) {
      Gpu gpu = gpus[i];
      if (gpu == null) {
        continue;
      }
      long load = Math.max(usedShare[i], thousandths(usedMemory[i], gpu));
      presentBits |= 1L << i;
      usedSum += load;
      if (gpu.healthy()) {
        healthyBits |= 1L << i;
        idleBits |= usedShare[i] == 0 && usedMemory[i] == 0 ? 1L << i : 0;
        freeSum += Math.max(0, Gpu.WHOLE - load);
        largest = Math.max(largest, Gpu.WHOLE - usedShare[i]);
      }
    }
    present = presentBits;
    healthy = healthyBits;
    idle = idleBits;
    used = usedSum + stray;
    free = Math.max(0, freeSum - stray);
    largestShare = (int) largest;
  }

  static Cards unused(List<Gpu> list) {
    int length = list.isEmpty() ? 0 : list.get(list.size() - 1).index() + 1;
    @Nullable Gpu[] gpus = new Gpu[length];
    list.forEach(gpu -> gpus[gpu.index()] = gpu);
    long[] zeros = new long[length];
    return new Cards(gpus, zeros, zeros, 0);
  }

  private static long thousandths(long memory, Gpu gpu) {
    return memory == 0 || gpu.memory() == 0
        ? 0
        : (long)
            Math.min(Gpu.WHOLE, Math.ceil((double) memory * Gpu.WHOLE / (double) gpu.memory()));
  }

  /** Adds a holding's claims, or with a sign of -1 takes them off. */
  Cards plus(Holding holding, int sign) {
    List<GpuClaim> claims = holding.pod().gpuClaims();
    if (claims.isEmpty()) {
      return this;
    }
    long[] share = usedShare.clone();
    long[] memory = usedMemory;
    long strayAfter = stray;
    for (int i = 0; i < claims.size(); i++) {
      GpuClaim claim = claims.get(i);
      long seated = holding.gpusByClaim().get(i).bits() & present;
      strayAfter += (long) sign * (claim.count() - Long.bitCount(seated)) * claim.share();
      boolean takesMemory = claim.memory() > 0 && !claim.isWhole();
      memory = takesMemory ? memory.clone() : memory;
      for (long rest = seated; rest != 0; rest &= rest - 1) {
        int index = Long.numberOfTrailingZeros(rest);
        share[index] += (long) sign * claim.share();
        if (takesMemory) {
          memory[index] = Math.min(Resources.MAX, memory[index] + sign * claim.memory());
        }
      }
    }
    return new Cards(gpus, share, memory, strayAfter);
  }

  @Nullable Gpu gpu(int index) {
    return index >= 0 && index < gpus.length ? gpus[index] : null;
  }

  private boolean isHealthy(int index) {
    return index >= 0 && index < gpus.length && (healthy & 1L << index) != 0;
  }

  int freeShare(int index) {
    return isHealthy(index) ? (int) Math.max(0, Gpu.WHOLE - usedShare[index]) : 0;
  }

  /** Memory that no claim names. A card that is held whole has none left to give either way. */
  long unclaimedMemory(int index) {
    Gpu gpu = gpu(index);
    return gpu != null && gpu.healthy() ? Math.max(0, gpu.memory() - usedMemory[index]) : 0;
  }

  boolean isSaturated() {
    for (long memory : usedMemory) {
      if (memory == Resources.MAX) {
        return true;
      }
    }
    return false;
  }
}
