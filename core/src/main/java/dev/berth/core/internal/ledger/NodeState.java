package dev.berth.core.internal.ledger;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.NodeView;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A node with its holdings. Immutable: a change makes a new state, so undo and snapshots only keep
 * the old one, and a what-if needs no ledger.
 */
public final class NodeState implements NodeView {
  /** Fills a slot whose node has gone. */
  static final NodeState VACANT = unknown("(vacant)", -1);

  private final Node node;
  private final Resources allocatable;
  private final boolean known;
  private final boolean open;
  private final boolean tainted;
  private final int slot;
  private final Holding[] holdings;
  private final Resources requested;
  private final long assumedCpu;
  private final long assumedMemory;
  private final Cards cards;

  // Scores read these a hundred times a decision, so they are copied here from the objects above.
  private final long allocatableCpu;
  private final long allocatableMemory;
  private final long usedCpu;
  private final long usedMemory;
  private final GpuSet healthyGpus;
  private final GpuSet idleGpus;

  private NodeState(Node node, boolean known, int slot) {
    this.node = node;
    this.slot = slot;
    this.tainted = !node.taints().isEmpty();
    this.allocatable = node.allocatable();
    this.known = known;
    this.open =
        node.ready()
            && !node.cordoned()
            && node.taints().stream().allMatch(t -> t.effect() == Taint.Effect.PREFER_NO_SCHEDULE);
    this.holdings = new Holding[0];
    this.requested = Resources.none();
    this.assumedCpu = 0;
    this.assumedMemory = 0;
    this.cards = Cards.unused(node.gpus());
    this.allocatableCpu = allocatable.get(Resource.CPU);
    this.allocatableMemory = allocatable.get(Resource.MEMORY);
    this.usedCpu = 0;
    this.usedMemory = 0;
    this.healthyGpus = GpuSet.ofBits(cards.healthy);
    this.idleGpus = healthyGpus;
  }

  private NodeState(NodeState before, Holding[] holdings, Holding changed, int sign) {
    Pod pod = changed.pod();
    this.node = before.node;
    this.slot = before.slot;
    this.tainted = before.tainted;
    this.allocatable = before.allocatable;
    this.known = before.known;
    this.open = before.open;
    this.holdings = holdings;
    this.requested =
        sign > 0 ? before.requested.plus(pod.requests()) : before.requested.minus(pod.requests());
    this.assumedCpu = sum(before.assumedCpu, sign * pod.assumedRequest(Resource.CPU));
    this.assumedMemory = sum(before.assumedMemory, sign * pod.assumedRequest(Resource.MEMORY));
    this.cards = before.cards.plus(changed, sign);
    this.allocatableCpu = before.allocatableCpu;
    this.allocatableMemory = before.allocatableMemory;
    this.usedCpu = requested.get(Resource.CPU);
    this.usedMemory = requested.get(Resource.MEMORY);
    this.healthyGpus = before.healthyGpus;
    this.idleGpus = GpuSet.ofBits(cards.idle);
  }

  /** Returns the node with nothing on it. */
  public static NodeState empty(Node node) {
    return new NodeState(node, true, -1);
  }

  /** Stands in for a node whose pods were reported before it. */
  static NodeState unknown(String name, int slot) {
    return new NodeState(Node.builder(name).ready(false).build(), false, slot);
  }

  private static long sum(long amount, long change) {
    return Math.min(Resources.MAX, amount + change);
  }

  public NodeState with(Holding holding) {
    Holding[] more = Arrays.copyOf(holdings, holdings.length + 1);
    more[holdings.length] = holding;
    return new NodeState(this, more, holding, 1);
  }

  /** Returns the state without this very entry, which it must have. */
  @SuppressWarnings("ReferenceEquality")
  public NodeState without(Holding holding) {
    int at = 0;
    while (holdings[at] != holding) {
      at++;
    }
    Holding[] fewer = Arrays.copyOf(holdings, holdings.length - 1);
    System.arraycopy(holdings, at + 1, fewer, at, fewer.length - at);
    // A sum that stopped at the maximum has lost the amount to go back to.
    return isSaturatedFor(holding.pod())
        ? new NodeState(node, known, slot).withAll(fewer)
        : new NodeState(this, fewer, holding, -1);
  }

  /** Returns the state with only the holdings that pass. */
  public NodeState keeping(Predicate<Holding> kept) {
    NodeState result = this;
    for (Holding holding : holdings) {
      result = kept.test(holding) ? result : result.without(holding);
    }
    return result;
  }

  /** Returns the same holdings on a changed node. */
  public NodeState on(Node changed) {
    return new NodeState(changed, true, slot).withAll(holdings);
  }

  NodeState movedTo(int newSlot) {
    return newSlot == slot ? this : new NodeState(node, known, newSlot).withAll(holdings);
  }

  /** Returns the state as it would be with every card healthy. */
  public NodeState healed() {
    if (cards.healthy == cards.present) {
      return this;
    }
    Node.Builder healed = node.toBuilder();
    node.gpus().forEach(gpu -> healed.gpu(gpu.withHealthy(true)));
    return on(healed.build());
  }

  private NodeState withAll(Holding[] added) {
    NodeState result = this;
    for (Holding holding : added) {
      result = result.with(holding);
    }
    return result;
  }

  private boolean isSaturatedFor(Pod pod) {
    List<Resource> extended = pod.requests().extendedNames();
    for (int i = 0; i < extended.size(); i++) {
      if (requested.get(extended.get(i)) == Resources.MAX) {
        return true;
      }
    }
    long largest =
        Math.max(
            Math.max(assumedCpu, assumedMemory),
            Math.max(requested.get(Resource.CPU), requested.get(Resource.MEMORY)));
    return largest == Resources.MAX || cards.saturated;
  }

  /** False for a vacant slot, and for a node of which only pods have been reported. */
  public boolean known() {
    return known;
  }

  /** Whether it is the same node with the very same use of cards. False if in doubt. */
  @SuppressWarnings("ReferenceEquality")
  public boolean differsOnlyInRequestsFrom(NodeState other) {
    return node == other.node && cards == other.cards;
  }

  /** Whether the node is ready and needs no toleration. */
  public boolean open() {
    return open;
  }

  /** Whether this is a state of that very object. */
  @SuppressWarnings("ReferenceEquality")
  public boolean describes(@Nullable Node other) {
    return node == other;
  }

  /** Whether the node has any taint, soft or not. */
  public boolean tainted() {
    return tainted;
  }

  /** Its slot in the ledger when this state was made, or -1 if it is in none. */
  public int slot() {
    return slot;
  }

  public int holdingCount() {
    return holdings.length;
  }

  public Holding holding(int position) {
    return holdings[position];
  }

  public List<Holding> holdings() {
    return Collections.unmodifiableList(Arrays.asList(holdings));
  }

  /** A bit for each card that the node has, healthy or not. */
  public long presentGpuBits() {
    return cards.present;
  }

  public long healthyGpuBits() {
    return cards.healthy;
  }

  public long idleGpuBits() {
    return cards.idle;
  }

  public int largestFreeShare() {
    return cards.largestShare;
  }

  /** Whether pods hold cards that the node does not have. */
  public boolean hasStrayGpus() {
    return cards.stray > 0;
  }

  @Override
  public Node node() {
    return node;
  }

  @Override
  public String name() {
    return node.name();
  }

  @Override
  public @Nullable String label(String key) {
    return node.labels().get(key);
  }

  // The built-in resources are singletons, and these are the hottest calls there are.
  @Override
  @SuppressWarnings("ReferenceEquality")
  public long allocatable(Resource resource) {
    if (resource == Resource.CPU) {
      return allocatableCpu;
    }
    return resource == Resource.MEMORY ? allocatableMemory : allocatable.get(resource);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public long used(Resource resource) {
    if (resource == Resource.CPU) {
      return usedCpu;
    }
    if (resource == Resource.MEMORY) {
      return usedMemory;
    }
    return resource == Resource.GPU ? cards.used : requested.get(resource);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public long assumed(Resource resource) {
    if (resource == Resource.CPU) {
      return assumedCpu;
    }
    return resource == Resource.MEMORY ? assumedMemory : used(resource);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public long free(Resource resource) {
    if (resource == Resource.GPU) {
      return cards.free;
    }
    if (allocatable.has(resource)) {
      return Math.max(0, allocatable.get(resource) - requested.get(resource));
    }
    return resource == Resource.PODS || node.unlimited() ? Resources.MAX : 0;
  }

  @Override
  public GpuSet healthyGpus() {
    return healthyGpus;
  }

  @Override
  public GpuSet idleGpus() {
    return idleGpus;
  }

  @Override
  public @Nullable Gpu gpu(int index) {
    return cards.gpu(index);
  }

  @Override
  public int freeGpuShare(int index) {
    return cards.freeShare(index);
  }

  @Override
  public long freeGpuMemory(int index) {
    return cards.freeMemory(index);
  }

  @Override
  public List<Placement> placements() {
    return Collections.unmodifiableList(Arrays.asList(holdings));
  }

  @Override
  public String toString() {
    return name() + Arrays.toString(holdings);
  }
}
