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

  /** Amounts that round alike differ by 3% at most. */
  private static final int SIGNIFICANT_BITS = 6;

  public final Resources allocatable;
  public final List<Taint> taints;
  public final boolean ready;
  public final boolean cordoned;

  /** Whether such a node is ready and needs no toleration. */
  public final boolean open;

  public final long cpu;
  public final long memory;

  // As cpu and memory, but Long.MAX_VALUE where the node has no limit.
  public final long cpuLimit;
  public final long memoryLimit;

  private final Spec spec;
  private final boolean unlimited;
  private final int hash;
  private final NodeType rounded;

  /** All that a type is made from and compared by, so that the two cannot disagree. */
  private record Spec(
      Resources allocatable,
      List<Taint> taints,
      boolean ready,
      boolean cordoned,
      boolean unlimited) {}

  private NodeType(Spec spec) {
    this.spec = spec;
    allocatable = spec.allocatable;
    taints = spec.taints;
    ready = spec.ready;
    cordoned = spec.cordoned;
    unlimited = spec.unlimited;
    open =
        ready
            && !cordoned
            && taints.stream().allMatch(taint -> taint.effect() == Taint.Effect.PREFER_NO_SCHEDULE);
    cpu = allocatable.get(Resource.CPU);
    memory = allocatable.get(Resource.MEMORY);
    cpuLimit = limits(Resource.CPU) ? cpu : Long.MAX_VALUE;
    memoryLimit = limits(Resource.MEMORY) ? memory : Long.MAX_VALUE;
    hash = spec.hashCode();
    Resources roundedDown = roundDown(allocatable);
    rounded =
        roundedDown.equals(allocatable)
            ? this
            : TYPES.intern(new NodeType(new Spec(roundedDown, taints, ready, cordoned, unlimited)));
  }

  private static Resources roundDown(Resources amounts) {
    Resources result = amounts;
    for (Resource name : amounts.names()) {
      long amount = amounts.get(name);
      int dropped = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(amount) - SIGNIFICANT_BITS);
      result = name.equals(Resource.GPU) ? result : result.with(name, amount >> dropped << dropped);
    }
    return result;
  }

  /** One type for machines of a model, which report slightly different amounts. */
  public NodeType rounded() {
    return rounded;
  }

  static NodeType of(Node node) {
    Spec spec =
        new Spec(
            node.allocatable(), node.taints(), node.ready(), node.cordoned(), node.unlimited());
    return TYPES.intern(new NodeType(spec));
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
    return other instanceof NodeType that && spec.equals(that.spec);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
