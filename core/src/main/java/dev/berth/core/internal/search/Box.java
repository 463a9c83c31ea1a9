package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.NodeRange;
import java.util.List;

/** Shows scores a box or a single node of a {@link Forest}. One object is moved from box to box. */
@SuppressWarnings("ReferenceEquality") // The built-in resources are singletons.
final class Box implements NodeRange {
  private final long[] cells;

  /** From a link's least amounts to its greatest. */
  private final int toGreatest;

  /** From the used amounts to the assumed ones; zero where the two are equal on every node. */
  private final int toAssumed;

  private Family family;

  private int least;
  private int most;

  /** Whether a score asked for the one amount of nodes that have several. */
  boolean misled;

  Box(Family family, Forest forest) {
    this.family = family;

    cells = forest.cells;
    toGreatest = forest.amounts;
    toAssumed = forest.amounts - Forest.USED;
  }

  Box in(Family next) {
    family = next;

    return this;
  }

  Box around(int link) {
    least = link;
    most = link + toGreatest;
    return this;
  }

  Box at(int point) {
    least = point;
    most = point;
    return this;
  }

  /** Whether some node here may have this much free. Asking for none fits even an overfull one. */
  boolean mayHave(long cpu, long memory) {
    // One sign test, since two branches would often be guessed wrong.
    long spareCpu = cpu == 0 ? 0 : family.cpuLimit - cells[least] - cpu;
    long spareMemory = memory == 0 ? 0 : family.memoryLimit - cells[least + 1] - memory;
    return (spareCpu | spareMemory) >= 0;
  }

  private long read(Resource resource, int cpuCell, long unknown) {
    if (resource == Resource.CPU) {
      return cells[cpuCell];
    }
    if (resource == Resource.MEMORY) {
      return cells[cpuCell + 1];
    }
    requireNonNull(resource, "resource");
    return resource == Resource.GPU ? family.traits.usedGpu() : unknown;
  }

  @Override
  public long allocatable(Resource resource) {
    misled |= family.mixed;
    return maxAllocatable(resource);
  }

  @Override
  public long maxAllocatable(Resource resource) {
    if (resource == Resource.CPU) {
      return family.cpu;
    }
    return resource == Resource.MEMORY ? family.memory : family.allocatable.get(resource);
  }

  private long readMost(Resource resource, int cpuCell) {
    if (resource == Resource.CPU) {
      return cells[cpuCell] + family.cpuSlack;
    }
    return resource == Resource.MEMORY
        ? cells[cpuCell + 1] + family.memorySlack
        : read(resource, cpuCell, Resources.MAX);
  }

  @Override
  public long minUsed(Resource resource) {
    return read(resource, least, 0);
  }

  @Override
  public long maxUsed(Resource resource) {
    return readMost(resource, most);
  }

  @Override
  public long minAssumed(Resource resource) {
    return read(resource, least + toAssumed, 0);
  }

  @Override
  public long maxAssumed(Resource resource) {
    return readMost(resource, most + toAssumed);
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
    return family.type.taints;
  }
}
