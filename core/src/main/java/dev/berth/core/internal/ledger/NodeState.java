package dev.berth.core.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.NodeView;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A node with its allocations. Immutable: a change makes a new state, so undo and snapshots only
 * keep the old one, and a what-if needs no ledger.
 */
public final class NodeState implements NodeView {
  /** Fills a slot whose node has gone. */
  static final NodeState VACANT = unknown("(vacant)", -1);

  private final Node node;
  private final NodeType type;
  private final boolean known;
  private final int slot;
  private final Allocation[] allocations;
  private final long usedCpu;
  private final long usedMemory;
  private final long assumedCpu;
  private final long assumedMemory;

  /** The allocations that take no pod slot. */
  private final int placeholders;

  /** The sum of the requests that list an extended resource. Only those amounts are read. */
  private final Resources extended;

  private final Cards cards;

  // Copied from the objects above, to save cache misses for pods without cards.
  private final String name;
  private final GpuSet healthyGpus;
  private final GpuSet idleGpus;
  private final int freeGpu;
  private final long usedGpu;

  /** A cache, made when first asked. Threads may race to fill it. */
  private @Nullable FitMemo fitMemo;

  private NodeState(Node node, boolean known, int slot) {
    this.node = node;
    this.known = known;
    this.slot = slot;
    type = NodeType.of(node);
    allocations = new Allocation[0];
    usedCpu = 0;
    usedMemory = 0;
    assumedCpu = 0;
    assumedMemory = 0;
    placeholders = 0;
    extended = Resources.none();
    cards = Cards.unused(node);
    name = node.name();
    healthyGpus = GpuSet.ofBits(cards.healthy);
    idleGpus = GpuSet.ofBits(cards.idle);
    freeGpu = (int) cards.free;
    usedGpu = 0;
  }

  private NodeState(NodeState before, Allocation[] allocations, Allocation changed, int sign) {
    this.allocations = allocations;
    node = before.node;
    type = before.type;
    known = before.known;
    slot = before.slot;
    name = before.name;
    healthyGpus = before.healthyGpus;
    usedCpu = sum(before.usedCpu, sign * changed.cpu);
    usedMemory = sum(before.usedMemory, sign * changed.memory);
    if (changed.simple) {
      assumedCpu = sum(before.assumedCpu, sign * changed.cpu);
      assumedMemory = sum(before.assumedMemory, sign * changed.memory);
      placeholders = before.placeholders;
      extended = before.extended;
      cards = before.cards;
      idleGpus = before.idleGpus;
      freeGpu = before.freeGpu;
      usedGpu = before.usedGpu;
    } else {
      Pod pod = changed.pod();
      assumedCpu = sum(before.assumedCpu, sign * pod.assumedRequest(Resource.CPU));
      assumedMemory = sum(before.assumedMemory, sign * pod.assumedRequest(Resource.MEMORY));
      placeholders = before.placeholders + (pod.requests().has(Resource.PODS) ? 0 : sign);
      extended = sum(before.extended, pod.requests(), sign);
      cards = before.cards.plus(changed, sign);
      idleGpus = GpuSet.ofBits(cards.idle);
      freeGpu = (int) cards.free;
      usedGpu = cards.used;
    }
  }

  /** Returns the node with nothing on it. */
  public static NodeState empty(Node node) {
    return new NodeState(node, true, -1);
  }

  /** Stands in for a node whose pods were reported before it. */
  static NodeState unknown(String name, int slot) {
    return new NodeState(Node.builder(name).ready(false).build(), false, slot);
  }

  static long sum(long amount, long change) {
    return Math.min(Resources.MAX, amount + change);
  }

  private static Resources sum(Resources amounts, Resources change, int sign) {
    if (change.extendedNames().isEmpty()) {
      return amounts;
    }
    return sign > 0 ? amounts.plus(change) : amounts.minus(change);
  }

  public NodeState with(Allocation allocation) {
    Allocation[] more = Arrays.copyOf(allocations, allocations.length + 1);
    more[allocations.length] = allocation;
    return new NodeState(this, more, allocation, 1);
  }

  /** Returns the state without this same object, which it must have. */
  @SuppressWarnings("ReferenceEquality")
  public NodeState without(Allocation allocation) {
    int at = 0;
    while (allocations[at] != allocation) {
      at++;
    }
    Allocation[] fewer = Arrays.copyOf(allocations, allocations.length - 1);
    System.arraycopy(allocations, at + 1, fewer, at, fewer.length - at);
    // A sum that was capped at the maximum cannot be subtracted from, so add up the rest again.
    return isSaturatedFor(allocation)
        ? new NodeState(node, known, slot).withAll(fewer)
        : new NodeState(this, fewer, allocation, -1);
  }

  /** Returns the state with only the allocations that pass. */
  public NodeState keeping(Predicate<Allocation> kept) {
    NodeState result = this;
    for (Allocation allocation : allocations) {
      result = kept.test(allocation) ? result : result.without(allocation);
    }
    return result;
  }

  public boolean hasAny(Predicate<Allocation> which) {
    for (Allocation allocation : allocations) {
      if (which.test(allocation)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the same allocations on a changed node. */
  public NodeState on(Node changed) {
    return new NodeState(changed, true, slot).withAll(allocations);
  }

  NodeState movedTo(int newSlot) {
    return newSlot == slot ? this : new NodeState(node, known, newSlot).withAll(allocations);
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

  private NodeState withAll(Allocation[] added) {
    NodeState result = this;
    for (Allocation allocation : added) {
      result = result.with(allocation);
    }
    return result;
  }

  private boolean isSaturatedFor(Allocation allocation) {
    long largest = Math.max(Math.max(assumedCpu, assumedMemory), Math.max(usedCpu, usedMemory));
    if (largest == Resources.MAX || allocation.simple) {
      return largest == Resources.MAX;
    }
    List<Resource> names = allocation.pod().requests().extendedNames();
    for (int i = 0; i < names.size(); i++) {
      if (extended.get(names.get(i)) == Resources.MAX) {
        return true;
      }
    }
    return cards.saturated;
  }

  /** False for a vacant slot, and for a node of which only pods have been reported. */
  public boolean known() {
    return known;
  }

  public NodeType type() {
    return type;
  }

  /** Whether the node is ready and needs no toleration. */
  public boolean open() {
    return type.open;
  }

  /** Whether this state was made from that same {@code Node} object. */
  @SuppressWarnings("ReferenceEquality")
  public boolean describes(@Nullable Node other) {
    return node == other;
  }

  /** Whether the node has any taint, soft or not. */
  public boolean tainted() {
    return !type.taints.isEmpty();
  }

  /** Its slot in the ledger when this state was made, or -1 if it is in none. */
  public int slot() {
    return slot;
  }

  public int allocationCount() {
    return allocations.length;
  }

  public Allocation allocation(int position) {
    return allocations[position];
  }

  public List<Allocation> allocations() {
    return Collections.unmodifiableList(Arrays.asList(allocations));
  }

  /** A bit for each card that the node has, healthy or not. */
  public long presentGpuBits() {
    return cards.present;
  }

  public long healthyGpuBits() {
    return healthyGpus.bits();
  }

  public long idleGpuBits() {
    return idleGpus.bits();
  }

  public int largestFreeShare() {
    return cards.largestShare;
  }

  /** Returns a value that is equal for cards that can stand in for each other. */
  public Object gpuSignature(int card) {
    Gpu gpu = requireNonNull(gpu(card));
    return List.of(
        gpu.model(),
        gpu.memory(),
        gpu.healthy(),
        freeGpuShare(card),
        freeGpuMemory(card),
        (cards.idle >> card & 1) + 2 * (cards.partitioned >> card & 1));
  }

  public FitMemo fitMemo() {
    FitMemo memo = fitMemo;
    if (memo == null) {
      memo = new FitMemo();
      fitMemo = memo;
    }
    return memo;
  }

  /** The cards that serve only partitions for now. */
  public long partitionedGpuBits() {
    return cards.partitioned;
  }

  /** Whether a healthy card has no pod but on partitions. */
  public boolean takesPartitions(int card) {
    return cards.takesPartitions(card);
  }

  boolean hasPlainCards() {
    return cards.arePlain();
  }

  public Inventory inventory() {
    return cards.inventory();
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
    return name;
  }

  @Override
  public @Nullable String label(String key) {
    requireNonNull(key, "key");
    return node.labels().get(key);
  }

  @Override
  public long allocatable(Resource resource) {
    return type.allocatable.get(resource);
  }

  // The built-in resources are singletons, and these are the hottest calls there are.

  @Override
  @SuppressWarnings("ReferenceEquality")
  public long used(Resource resource) {
    if (resource == Resource.CPU) {
      return usedCpu;
    }
    if (resource == Resource.MEMORY) {
      return usedMemory;
    }
    if (resource == Resource.GPU) {
      return usedGpu;
    }
    return resource == Resource.PODS ? allocations.length - placeholders : extended.get(resource);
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
    if (resource == Resource.CPU) {
      return type.freeCpu(usedCpu);
    }
    if (resource == Resource.MEMORY) {
      return type.freeMemory(usedMemory);
    }
    return resource == Resource.GPU ? freeGpu : type.free(resource, used(resource));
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
    return Collections.unmodifiableList(Arrays.asList(allocations));
  }

  @Override
  public String toString() {
    return name() + Arrays.toString(allocations);
  }
}
