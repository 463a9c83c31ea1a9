package dev.berth.core.internal.ledger;

import dev.berth.core.model.Resource;

/** What is free by slot, in flat arrays, so that most nodes are ruled out without being read. */
public final class Columns {
  public final long[] cpu;
  public final long[] memory;
  public final int[] idleGpus;
  public final int[] largestShare;
  public final int[] freeGpu;

  /** Whether the node is open, has a pod slot, and all its cards are there and healthy. */
  public final boolean[] ordinary;

  Columns(int slots) {
    cpu = new long[slots];
    memory = new long[slots];
    idleGpus = new int[slots];
    largestShare = new int[slots];
    freeGpu = new int[slots];
    ordinary = new boolean[slots];
  }

  void set(int slot, NodeState node) {
    cpu[slot] = node.free(Resource.CPU);
    memory[slot] = node.free(Resource.MEMORY);
    idleGpus[slot] = Long.bitCount(node.idleGpuBits());
    largestShare[slot] = node.largestFreeShare();
    freeGpu[slot] = (int) node.free(Resource.GPU);
    ordinary[slot] =
        node.open()
            && node.free(Resource.PODS) > 0
            && node.healthyGpuBits() == node.presentGpuBits()
            && !node.hasStrayGpus();
  }
}
