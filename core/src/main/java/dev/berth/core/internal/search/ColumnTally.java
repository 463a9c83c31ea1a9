package dev.berth.core.internal.search;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Resource;

/** Counts the commonest refusal, an ordinary node that is too full, from the columns alone. */
final class ColumnTally {
  private final Needs needs;
  private final Columns columns;
  private final long gpu;
  private final Count cpu = new Count();
  private final Count memory = new Count();
  private final Count gpuShort = new Count();
  private final Count gpuFragmented = new Count();

  private static final class Count {
    int nodes;
    long best;

    /** Counts the node if it is short, and returns whether it was. */
    boolean ifShort(long asked, long free) {
      boolean isShort = free < asked;
      nodes += isShort ? 1 : 0;
      best = Math.max(best, isShort ? free : 0);
      return isShort;
    }
  }

  ColumnTally(Needs needs, Columns columns) {
    this.needs = needs;
    this.columns = columns;
    this.gpu = needs.pod.requests().get(Resource.GPU);
  }

  /** Counts the node and returns true, unless it needs a closer look. */
  boolean explains(int slot) {
    if (!needs.inColumns || !columns.ordinary[slot]) {
      return false;
    }
    boolean shortOfCpu = cpu.ifShort(needs.cpu, columns.cpu[slot]);
    boolean shortOfMemory = memory.ifShort(needs.memory, columns.memory[slot]);
    long usable =
        needs.idleGpus > 0 ? (long) columns.idleGpus[slot] * Gpu.WHOLE : columns.largestShare[slot];
    int inAll = columns.freeGpu[slot];
    boolean shortOfGpu =
        usable < gpu
            && (inAll < gpu ? gpuShort : gpuFragmented).ifShort(gpu, Math.min(usable, inAll));
    return shortOfCpu || shortOfMemory || shortOfGpu;
  }

  void addTo(Tally tally) {
    ReasonCode tooLittle = ReasonCode.INSUFFICIENT_RESOURCE;
    tally.addShort(tooLittle, Resource.CPU, needs.cpu, cpu.best, cpu.nodes);
    tally.addShort(tooLittle, Resource.MEMORY, needs.memory, memory.best, memory.nodes);
    tally.addShort(tooLittle, Resource.GPU, gpu, gpuShort.best, gpuShort.nodes);
    tally.addShort(
        ReasonCode.GPU_FRAGMENTED, Resource.GPU, gpu, gpuFragmented.best, gpuFragmented.nodes);
  }
}
