package dev.berth.core.internal.ledger;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Taint;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What like nodes have in common: all but their names, labels and cards' details. Equal types are
 * one object, which therefore stays in the processor's cache and can be compared by identity.
 */
public final class NodeType {
  private static final Interner<NodeType> TYPES = Interners.newWeakInterner();

  public final Resources allocatable;
  public final List<Taint> taints;
  public final boolean ready;
  public final boolean cordoned;

  /** Whether such a node is ready and needs no toleration. */
  public final boolean open;

  public final long cpu;
  public final long memory;

  // The most that such a node can hold, which without a limit leaves MAX free whatever is used.
  public final long cpuLimit;
  public final long memoryLimit;

  private final boolean unlimited;
  private final int hash;

  private NodeType(Node node) {
    allocatable = node.allocatable();
    taints = node.taints();
    ready = node.ready();
    cordoned = node.cordoned();
    unlimited = node.unlimited();
    open =
        ready
            && !cordoned
            && taints.stream().allMatch(taint -> taint.effect() == Taint.Effect.PREFER_NO_SCHEDULE);
    cpu = allocatable.get(Resource.CPU);
    memory = allocatable.get(Resource.MEMORY);
    cpuLimit = limits(Resource.CPU) ? cpu : Long.MAX_VALUE;
    memoryLimit = limits(Resource.MEMORY) ? memory : Long.MAX_VALUE;
    hash = 31 * allocatable.hashCode() + taints.hashCode();
  }

  static NodeType of(Node node) {
    return TYPES.intern(new NodeType(node));
  }

  long freeCpu(long used) {
    return Math.max(0, Math.min(Resources.MAX, cpuLimit - used));
  }

  long freeMemory(long used) {
    return Math.max(0, Math.min(Resources.MAX, memoryLimit - used));
  }

  /** Returns what is left of any resource but cards. */
  long free(Resource resource, long used) {
    return limits(resource) ? Math.max(0, allocatable.get(resource) - used) : Resources.MAX;
  }

  private boolean limits(Resource resource) {
    return allocatable.has(resource) || !(unlimited || resource.equals(Resource.PODS));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof NodeType that
        && ready == that.ready
        && cordoned == that.cordoned
        && unlimited == that.unlimited
        && allocatable.equals(that.allocatable)
        && taints.equals(that.taints);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
