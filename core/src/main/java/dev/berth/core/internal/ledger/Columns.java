package dev.berth.core.internal.ledger;

import dev.berth.core.model.Resource;

/** What is free by slot, in flat arrays, so that most nodes are ruled out without being read. */
public final class Columns {
  public final long[] cpu;
  public final long[] memory;
  public final int[] idleGpus;
  public final int[] largestShare;
  public final int[] freeGpu;

  /**
   * Whether the node is open, has a pod slot, and all its cards are there, healthy and undivided.
   */
  public final boolean[] ordinary;

  /** Whether it is all of that, open or not. */
  public final boolean[] sound;

  public final FreeCards freeCards;

  /** The {@linkplain NodeType#rounded rounded} one. */
  public final NodeType[] type;

  // What would be free with all but the permanent pods gone. Their cards are not taken off.
  public final long[] emptiedCpu;
  public final long[] emptiedMemory;
  public final int[] healthyGpus;

  Columns(int slots) {
    cpu = new long[slots];
    memory = new long[slots];
    idleGpus = new int[slots];
    largestShare = new int[slots];
    freeGpu = new int[slots];
    ordinary = new boolean[slots];
    sound = new boolean[slots];
    type = new NodeType[slots];
    freeCards = new FreeCards(slots);
    emptiedCpu = new long[slots];
    emptiedMemory = new long[slots];
    healthyGpus = new int[slots];
  }

  void set(int slot, NodeState node) {
    type[slot] = node.type().rounded();
    healthyGpus[slot] = node.healthyGpus().size();
    setRoom(slot, node);
    setCards(slot, node);
    setEmptied(slot, node);
  }

  /** Writes only what the coming or going of this allocation can have changed. */
  void update(int slot, NodeState node, Allocation changed) {
    setRoom(slot, node);
    if (!changed.simple || node.free(Resource.PODS) <= 1) {
      setCards(slot, node);
    }
    if (changed.permanent) {
      setEmptied(slot, node);
    }
  }

  private void setRoom(int slot, NodeState node) {
    cpu[slot] = node.free(Resource.CPU);
    memory[slot] = node.free(Resource.MEMORY);
  }

  private void setCards(int slot, NodeState node) {
    freeCards.set(slot, idleGpus[slot], node.idleGpus().size(), node.largestFreeShare());
    idleGpus[slot] = node.idleGpus().size();
    largestShare[slot] = node.largestFreeShare();
    freeGpu[slot] = (int) node.free(Resource.GPU);

    sound[slot] = isSound(node);
    ordinary[slot] = sound[slot] && node.open();
  }

  public static boolean isSound(NodeState node) {
    return node.known()
        && node.free(Resource.PODS) > 0
        && node.healthyGpuBits() == node.presentGpuBits()
        && !node.hasStrayGpus()
        && node.hasPlainCards();
  }

  private void setEmptied(int slot, NodeState node) {
    long lastingCpu = 0;
    long lastingMemory = 0;
    for (int i = 0; i < node.allocationCount(); i++) {
      Allocation allocation = node.allocation(i);
      if (allocation.permanent) {
        lastingCpu = NodeState.sum(lastingCpu, allocation.cpu);
        lastingMemory = NodeState.sum(lastingMemory, allocation.memory);
      }
    }
    emptiedCpu[slot] = node.type().freeCpu(lastingCpu);
    emptiedMemory[slot] = node.type().freeMemory(lastingMemory);
  }
}
