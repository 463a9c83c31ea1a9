package dev.berth.scoring;

import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeView;

/** How much of a node's cpu and memory is free, from 0 to 1. What has no limit is all free. */
final class FreeFraction {
  private FreeFraction() {}

  /** Returns the free fraction of the scarcer of the two, after these further requests. */
  static double scarcest(NodeView node, long cpu, long memory) {
    double cpuRoom = fraction(node.allocatable(Resource.CPU), node.used(Resource.CPU) + cpu);
    double memoryRoom =
        fraction(node.allocatable(Resource.MEMORY), node.used(Resource.MEMORY) + memory);
    return cpuRoom < memoryRoom ? cpuRoom : memoryRoom;
  }

  /** Returns the mean free fraction, counting the stand-in amounts of pods without requests. */
  static double meanAssumed(NodeView node, AssumedRequests pod) {
    long cpu = node.assumed(Resource.CPU) + pod.cpu();
    long memory = node.assumed(Resource.MEMORY) + pod.memory();
    return (fraction(node.allocatable(Resource.CPU), cpu)
            + fraction(node.allocatable(Resource.MEMORY), memory))
        / 2;
  }

  /** Returns the most that {@link #scarcest} is for any node of a range. */
  static double maxScarcest(NodeRange nodes, long cpu, long memory) {
    return scarcer(
        nodes, nodes.minUsed(Resource.CPU) + cpu, nodes.minUsed(Resource.MEMORY) + memory);
  }

  /** Returns the least that {@link #scarcest} is in a range, with no further requests. */
  static double minScarcest(NodeRange nodes) {
    return scarcer(nodes, nodes.maxUsed(Resource.CPU), nodes.maxUsed(Resource.MEMORY));
  }

  static double maxMeanAssumed(NodeRange nodes, AssumedRequests pod) {
    long cpu = nodes.minAssumed(Resource.CPU) + pod.cpu();
    long memory = nodes.minAssumed(Resource.MEMORY) + pod.memory();
    return (fraction(nodes.maxAllocatable(Resource.CPU), cpu)
            + fraction(nodes.maxAllocatable(Resource.MEMORY), memory))
        / 2;
  }

  private static double scarcer(NodeRange nodes, long usedCpu, long usedMemory) {
    double cpuRoom = fraction(nodes.maxAllocatable(Resource.CPU), usedCpu);
    double memoryRoom = fraction(nodes.maxAllocatable(Resource.MEMORY), usedMemory);
    return cpuRoom < memoryRoom ? cpuRoom : memoryRoom;
  }

  private static double fraction(long capacity, long used) {
    if (used >= capacity) {
      return capacity == 0 ? 1 : 0;
    }
    return (double) (capacity - used) / (double) capacity;
  }
}
