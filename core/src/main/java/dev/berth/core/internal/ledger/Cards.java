package dev.berth.core.internal.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resources;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The cards of one node and how much of each is used. Immutable. */
final class Cards {
  /** A card's word counts its shares in the low half, and the claims that hold it whole above. */
  private static final long WHOLE_HOLDER = 1L << 32;

  /**
   * What does not change while the node stays the same.
   *
   * @param neverWhole the cards that are listed only as parts
   * @param alwaysPartitioned those of them whose parts are partitions
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Fixed(
      @Nullable Gpu[] gpus,
      long neverWhole,
      long alwaysPartitioned,
      Supplier<Inventory> inventory) {}

  private final Fixed fixed;
  private final @Nullable Gpu[] gpus;
  private final long[] shares;
  private final long[] usedMemory;

  /** The part of {@link #shares} that partitions hold. */
  private final long[] partitions;

  /** The cards that serve only partitions for now. */
  final long partitioned;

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
      Fixed fixed,
      long present,
      long healthy,
      long[] shares,
      long[] usedMemory,
      long[] partitions,
      long stray) {
    this.fixed = fixed;
    this.gpus = fixed.gpus;
    this.partitions = partitions;
    this.present = present;
    this.healthy = healthy;
    this.shares = shares;
    this.usedMemory = usedMemory;
    this.stray = stray;
    long idleBits = 0;
    long partitionedBits = fixed.alwaysPartitioned;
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
      partitionedBits |= partitions[i] > 0 ? 1L << i : 0;
      mostMemory = Math.max(mostMemory, usedMemory[i]);
      if (isHealthy(i)) {
        idleBits |= (share | usedMemory[i]) == 0 ? 1L << i : 0;
        freeSum += Math.max(0, Gpu.WHOLE - load);
        largest = Math.max(largest, Gpu.WHOLE - share);
      }
    }
    idle = idleBits & ~fixed.neverWhole;
    partitioned = partitionedBits;
    used = usedSum + stray;
    free = Math.max(0, freeSum - stray);
    largestShare = (int) largest;
    saturated = mostMemory == Resources.MAX;
  }

  static Cards unused(Node node) {
    List<Gpu> list = node.gpus();
    int length = list.isEmpty() ? 0 : list.get(list.size() - 1).index() + 1;
    @Nullable Gpu[] gpus = new Gpu[length];
    long present = 0;
    long healthy = 0;
    for (Gpu gpu : list) {
      gpus[gpu.index()] = gpu;
      present |= 1L << gpu.index();
      healthy |= gpu.healthy() ? 1L << gpu.index() : 0;
    }
    long whole = cardsOf(node, Device.Kind.CARD);
    long inPartitions = cardsOf(node, Device.Kind.PARTITION) & ~whole;
    long inSlices = cardsOf(node, Device.Kind.SLICE) & ~whole;
    Fixed fixed =
        new Fixed(
            gpus,
            inSlices | inPartitions,
            inPartitions & ~inSlices,
            Suppliers.memoize(() -> Inventory.of(node)));
    long[] zeros = new long[length];
    return new Cards(fixed, present, healthy, zeros, zeros, zeros, 0);
  }

  private static long cardsOf(Node node, Device.Kind kind) {
    long bits = 0;
    for (Device device : node.devices()) {
      bits |= device.kind() == kind ? 1L << device.gpu().orElseThrow() : 0;
    }
    return bits;
  }

  Inventory inventory() {
    return fixed.inventory.get();
  }

  /** Whether shares alone say which cards have room for a pod without device claims. */
  boolean arePlain() {
    return (partitioned | fixed.neverWhole) == 0;
  }

  /** Whether nothing but partitions uses a card. */
  boolean takesPartitions(int index) {
    return isHealthy(index) && shares[index] == partitions[index] && usedMemory[index] == 0;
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
    List<Device> devices = allocation.held().occupied();
    if (claims.isEmpty() && devices.isEmpty()) {
      return this;
    }
    long[] sharesAfter = shares.clone();
    long[] memory = usedMemory;
    long strayAfter = stray;
    // Claims that stand for device requests come last, and the devices are counted instead.
    for (int i = 0; i < claims.size() && claims.get(i).deviceRequest().isEmpty(); i++) {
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
    long[] partitionsAfter = devices.isEmpty() ? partitions : partitions.clone();
    for (int i = 0; i < devices.size(); i++) {
      Device device = devices.get(i);
      int index = device.gpu().orElse(-1);
      if (gpu(index) != null) {
        long holders = device.kind() == Device.Kind.CARD ? WHOLE_HOLDER : 0;
        sharesAfter[index] += sign * (device.gpuShare() + holders);
        partitionsAfter[index] +=
            device.kind() == Device.Kind.PARTITION ? (long) sign * device.gpuShare() : 0;
      }
    }
    return new Cards(fixed, present, healthy, sharesAfter, memory, partitionsAfter, strayAfter);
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
