package dev.berth.core.internal.search;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.NodeRange;
import org.jspecify.annotations.Nullable;

/**
 * Nodes that look the same to a {@link NodeRange}, but for their used cpu and memory and slight
 * differences in size.
 */
final class Family {
  /** What the members have in common. */
  record Traits(NodeType type, int healthyGpus, int idleGpus, long usedGpu, long freeGpu) {
    static Traits of(NodeState node, NodeType type) {
      return new Traits(
          type,
          node.healthyGpus().size(),
          node.idleGpus().size(),
          node.used(Resource.GPU),
          node.free(Resource.GPU));
    }
  }

  final Traits traits;

  /** The family's tree in the {@link Forest}. */
  final int tree;

  // Copied from the traits, since the search reads them for every box.
  final NodeType type;
  final int healthyGpus;
  final int idleGpus;

  // The most that any member has had, and by how much the smallest fell short of that.
  Resources allocatable = Resources.none();
  long cpu;
  long memory;
  long cpuLimit;
  long memoryLimit;
  long cpuSlack;
  long memorySlack;

  /** Whether its members have not all been of one type. */
  boolean mixed;

  private @Nullable NodeType lastJoined;

  Family(Traits traits, int tree) {
    this.traits = traits;
    this.tree = tree;
    type = traits.type();
    healthyGpus = traits.healthyGpus();
    idleGpus = traits.idleGpus();
  }

  @SuppressWarnings("ReferenceEquality") // Equal types are one object.
  void admit(NodeType member) {
    if (member == lastJoined) {
      return;
    }
    long leastCpu = lastJoined == null ? member.cpu : Math.min(cpu - cpuSlack, member.cpu);
    long leastMemory =
        lastJoined == null ? member.memory : Math.min(memory - memorySlack, member.memory);
    mixed = lastJoined != null;
    lastJoined = member;
    allocatable = allocatable.plus(member.allocatable.minus(allocatable));
    cpu = Math.max(cpu, member.cpu);
    memory = Math.max(memory, member.memory);
    cpuLimit = Math.max(cpuLimit, member.cpuLimit);
    memoryLimit = Math.max(memoryLimit, member.memoryLimit);
    cpuSlack = cpu - leastCpu;
    memorySlack = memory - leastMemory;
  }

  /** Like {@code Traits.of(node, nodeType).equals(traits)}, without allocating. */
  @SuppressWarnings("ReferenceEquality") // Equal types are one object.
  boolean includes(NodeState node, NodeType nodeType) {
    return nodeType == type
        && node.idleGpus().size() == idleGpus
        && node.healthyGpus().size() == healthyGpus
        && node.used(Resource.GPU) == traits.usedGpu()
        && node.free(Resource.GPU) == traits.freeGpu();
  }
}
