package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.NodeRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Nodes that differ, as far as a {@link NodeRange} can tell, only in the cpu and memory they hold.
 */
final class Family {
  /** What the members have in common. */
  record Traits(
      Resources allocatable,
      boolean unlimited,
      boolean cordoned,
      List<Taint> taints,
      int healthyGpus,
      int idleGpus,
      long usedGpu,
      long freeGpu) {
    static Traits of(NodeState state) {
      Node node = state.node();
      return new Traits(
          node.allocatable(),
          node.unlimited(),
          node.cordoned(),
          node.taints(),
          state.healthyGpus().size(),
          state.idleGpus().size(),
          state.used(Resource.GPU),
          state.free(Resource.GPU));
    }
  }

  final Traits traits;
  final long cpu;
  final long memory;

  /** The most that a member can hold. */
  final long cpuLimit;

  final long memoryLimit;
  final int healthyGpus;
  final int idleGpus;
  final boolean open;

  /** Any node that is or was a member, to ask about taints and cordons. */
  final Node example;

  @Nullable Box root;

  Family(Traits traits, NodeState member) {
    this.traits = traits;
    example = member.node();
    open = member.open();
    cpu = member.allocatable(Resource.CPU);
    memory = member.allocatable(Resource.MEMORY);
    cpuLimit = traits.unlimited() && !traits.allocatable().has(Resource.CPU) ? Long.MAX_VALUE : cpu;
    memoryLimit =
        traits.unlimited() && !traits.allocatable().has(Resource.MEMORY) ? Long.MAX_VALUE : memory;
    healthyGpus = traits.healthyGpus();
    idleGpus = traits.idleGpus();
  }

  /** Adds a leaf, with {@code fork} as the inner box that it needs unless it is the first. */
  void add(Box leaf, Box fork) {
    Box sibling = root;
    if (sibling == null) {
      leaf.parent = null;
      root = leaf;
      return;
    }
    // A box's key is that of any leaf below it, so a mismatch above its own bit means "outside".
    while (sibling.low != null
        && Long.numberOfLeadingZeros(sibling.key ^ leaf.key) >= sibling.forkBit) {
      sibling = requireNonNull(leaf.key << sibling.forkBit < 0 ? sibling.high : sibling.low);
    }
    fork.family = this;
    fork.key = leaf.key;
    fork.forkBit = Long.numberOfLeadingZeros(sibling.key ^ leaf.key);
    replace(sibling, fork);
    boolean leafIsHigh = leaf.key << fork.forkBit < 0;
    fork.low = leafIsHigh ? sibling : leaf;
    fork.high = leafIsHigh ? leaf : sibling;
    leaf.parent = fork;
    sibling.parent = fork;
    fork.refit();
    refitFrom(fork.parent);
  }

  /** Removes a leaf, and returns the inner box that this frees, if any. */
  @SuppressWarnings("ReferenceEquality")
  @Nullable Box remove(Box leaf) {
    Box fork = leaf.parent;
    if (fork == null) {
      root = null;
      return null;
    }
    replace(fork, requireNonNull(fork.low == leaf ? fork.high : fork.low));
    refitFrom(fork.parent);
    return fork;
  }

  @SuppressWarnings("ReferenceEquality")
  private void replace(Box old, Box next) {
    Box parent = old.parent;
    next.parent = parent;
    if (parent == null) {
      root = next;
    } else if (parent.low == old) {
      parent.low = next;
    } else {
      parent.high = next;
    }
  }

  private static void refitFrom(@Nullable Box lowest) {
    Box box = lowest;
    while (box != null && box.refit()) {
      box = box.parent;
    }
  }
}
