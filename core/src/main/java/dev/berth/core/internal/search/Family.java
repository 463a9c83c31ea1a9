package dev.berth.core.internal.search;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeRange;

/** Nodes that look the same to a {@link NodeRange}, but for their used cpu and memory. */
final class Family {
  /** What the members have in common. */
  record Traits(NodeType type, int healthyGpus, int idleGpus, long usedGpu, long freeGpu) {
    static Traits of(NodeState node) {
      return new Traits(
          node.type(),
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

  Family(Traits traits, int tree) {
    this.traits = traits;
    this.tree = tree;
    type = traits.type();
    healthyGpus = traits.healthyGpus();
    idleGpus = traits.idleGpus();
  }

  /** Like {@code Traits.of(node).equals(traits)}, without allocating. */
  @SuppressWarnings("ReferenceEquality") // Equal types are one object.
  boolean includes(NodeState node) {
    return node.type() == type
        && node.idleGpus().size() == idleGpus
        && node.healthyGpus().size() == healthyGpus
        && node.used(Resource.GPU) == traits.usedGpu()
        && node.free(Resource.GPU) == traits.freeGpu();
  }
}
