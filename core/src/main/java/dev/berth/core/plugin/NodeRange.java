package dev.berth.core.plugin;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Taint;
import java.util.List;

/**
 * Some nodes that have the same taints and numbers of cards and like allocatable resources, and
 * differ in how much they hold; see {@link NodeScore#max(NodeRange)}. Valid only during the call
 * that it is given to. Berth implements this interface.
 */
public interface NodeRange {
  /**
   * Returns {@link NodeView#allocatable} of every node. Once a score asks for it, only nodes with
   * equal amounts share a range, which is slower where they differ slightly. Prefer {@link
   * #maxAllocatable}.
   */
  long allocatable(Resource resource);

  /**
   * No node has more allocatable, and none over 3% less. {@link #maxUsed} and {@link #maxAssumed}
   * include that difference, so a bound on the amount or fraction that is used or free holds as if
   * every node had this much.
   */
  default long maxAllocatable(Resource resource) {
    return allocatable(resource);
  }

  /** No node has less {@linkplain NodeView#used used}. Tight for cpu, memory and gpu alone. */
  long minUsed(Resource resource);

  /** No node has more used. */
  long maxUsed(Resource resource);

  /** No node has less {@linkplain NodeView#assumed assumed}. */
  long minAssumed(Resource resource);

  /** No node has more assumed. */
  long maxAssumed(Resource resource);

  /** The number of healthy cards on every node. */
  int healthyGpus();

  /** The number of idle cards on every node. */
  int idleGpus();

  /** The thousandths of cards that are free on every node. */
  long freeGpu();

  /** The taints of every node. */
  List<Taint> taints();
}
