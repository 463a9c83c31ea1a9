package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.NodeRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One node of a {@link Family}, or the smallest range around two other boxes. */
@SuppressWarnings("ReferenceEquality") // The built-in resources are singletons.
final class Box implements NodeRange {
  private static final int FRACTION_BITS = 19;
  private static final int SLOT_BITS = 26;

  Family family;
  @Nullable Box parent;
  @Nullable Box low;
  @Nullable Box high;

  /** The used fractions of cpu and memory with their bits interleaved, then the slot. */
  long key;

  /** The first bit, counted from the top, in which the two halves' keys differ. */
  int forkBit;

  int firstSlot;
  long minCpu;
  long minMemory;
  private long maxCpu;
  private long maxMemory;
  private long minAssumedCpu;
  private long minAssumedMemory;
  private long maxAssumedCpu;
  private long maxAssumedMemory;

  Box(Family family) {
    this.family = family;
  }

  void describe(Family of, NodeState node, int slot) {
    family = of;
    firstSlot = slot;
    minCpu = node.used(Resource.CPU);
    maxCpu = minCpu;
    minMemory = node.used(Resource.MEMORY);
    maxMemory = minMemory;
    minAssumedCpu = node.assumed(Resource.CPU);
    maxAssumedCpu = minAssumedCpu;
    minAssumedMemory = node.assumed(Resource.MEMORY);
    maxAssumedMemory = minAssumedMemory;
    key = (spread(minCpu, of.cpu) << 1 | spread(minMemory, of.memory)) << SLOT_BITS | slot;
  }

  /** Returns the used fraction in fixed point, with a zero before each bit. */
  private static long spread(long used, long capacity) {
    long bits =
        (long)
            (Math.min(1.0, (double) used / (double) (capacity + 1)) * ((1 << FRACTION_BITS) - 1));
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFFL;
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FFL;
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0FL;
    bits = (bits | bits << 2) & 0x3333333333333333L;
    return (bits | bits << 1) & 0x5555555555555555L;
  }

  /** Fits an inner box around its halves, and returns whether it may have changed. */
  boolean refit() {
    Box a = requireNonNull(low);
    Box b = requireNonNull(high);
    int slot = Math.min(a.firstSlot, b.firstSlot);
    long leastCpu = Math.min(a.minCpu, b.minCpu);
    long leastMemory = Math.min(a.minMemory, b.minMemory);
    long mostCpu = Math.max(a.maxCpu, b.maxCpu);
    long mostMemory = Math.max(a.maxMemory, b.maxMemory);
    long leastAssumedCpu = Math.min(a.minAssumedCpu, b.minAssumedCpu);
    long leastAssumedMemory = Math.min(a.minAssumedMemory, b.minAssumedMemory);
    long mostAssumedCpu = Math.max(a.maxAssumedCpu, b.maxAssumedCpu);
    long mostAssumedMemory = Math.max(a.maxAssumedMemory, b.maxAssumedMemory);
    long difference =
        (slot ^ firstSlot)
            | (leastCpu ^ minCpu)
            | (leastMemory ^ minMemory)
            | (mostCpu ^ maxCpu)
            | (mostMemory ^ maxMemory)
            | (leastAssumedCpu ^ minAssumedCpu)
            | (leastAssumedMemory ^ minAssumedMemory)
            | (mostAssumedCpu ^ maxAssumedCpu)
            | (mostAssumedMemory ^ maxAssumedMemory);
    firstSlot = slot;
    minCpu = leastCpu;
    minMemory = leastMemory;
    maxCpu = mostCpu;
    maxMemory = mostMemory;
    minAssumedCpu = leastAssumedCpu;
    minAssumedMemory = leastAssumedMemory;
    maxAssumedCpu = mostAssumedCpu;
    maxAssumedMemory = mostAssumedMemory;
    return difference != 0;
  }

  private long pick(Resource resource, long cpu, long memory, long unknown) {
    if (resource == Resource.CPU) {
      return cpu;
    }
    if (resource == Resource.MEMORY) {
      return memory;
    }
    return resource == Resource.GPU ? family.traits.usedGpu() : unknown;
  }

  @Override
  public long allocatable(Resource resource) {
    if (resource == Resource.CPU) {
      return family.cpu;
    }
    return resource == Resource.MEMORY ? family.memory : family.traits.allocatable().get(resource);
  }

  @Override
  public long minUsed(Resource resource) {
    return pick(resource, minCpu, minMemory, 0);
  }

  @Override
  public long maxUsed(Resource resource) {
    return pick(resource, maxCpu, maxMemory, Resources.MAX);
  }

  @Override
  public long minAssumed(Resource resource) {
    return pick(resource, minAssumedCpu, minAssumedMemory, 0);
  }

  @Override
  public long maxAssumed(Resource resource) {
    return pick(resource, maxAssumedCpu, maxAssumedMemory, Resources.MAX);
  }

  @Override
  public int healthyGpus() {
    return family.healthyGpus;
  }

  @Override
  public int idleGpus() {
    return family.idleGpus;
  }

  @Override
  public long freeGpu() {
    return family.traits.freeGpu();
  }

  @Override
  public List<Taint> taints() {
    return family.traits.taints();
  }
}
