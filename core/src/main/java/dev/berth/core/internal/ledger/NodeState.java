package dev.berth.core.internal.ledger;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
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
  static final NodeState VACANT = unknown("(vacant)");

  private final Node node;
  private final Resources allocatable;
  private final boolean known;
  private final boolean open;
  private final Holding[] holdings;
  private final Resources requested;
  private final long assumedCpu;
  private final long assumedMemory;
  private final Cards cards;

  /** The cards that some pod holds whole. */
  private final long heldWhole;

  private NodeState(Node node, boolean known) {
    this.node = node;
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
    this.heldWhole = 0;
  }

  private NodeState(NodeState before, Holding[] holdings, Holding changed, int sign) {
    Pod pod = changed.pod();
    this.node = before.node;
    this.allocatable = before.allocatable;
    this.known = before.known;
    this.open = before.open;
    this.holdings = holdings;
    this.requested =
        sign > 0 ? before.requested.plus(pod.requests()) : before.requested.minus(pod.requests());
    this.assumedCpu = sum(before.assumedCpu, sign * pod.assumedRequest(Resource.CPU));
    this.assumedMemory = sum(before.assumedMemory, sign * pod.assumedRequest(Resource.MEMORY));
    this.cards = before.cards.plus(changed, sign);
    long whole = wholeCards(changed);
    if (sign > 0 || whole == 0) {
      this.heldWhole = before.heldWhole | whole;
    } else {
      // Facts and reservations can put two pods on one card, so the bits cannot just be cleared.
      long rest = 0;
      for (Holding holding : holdings) {
        rest |= wholeCards(holding);
      }
      this.heldWhole = rest;
    }
  }

  /** Returns the node with nothing on it. */
  public static NodeState empty(Node node) {
    return new NodeState(node, true);
  }

  /** Stands in for a node whose pods were reported before it. */
  static NodeState unknown(String name) {
    return new NodeState(Node.builder(name).ready(false).build(), false);
  }

  private static long sum(long amount, long change) {
    return Math.min(Resources.MAX, amount + change);
  }

  private static long wholeCards(Holding holding) {
    long bits = 0;
    List<GpuClaim> claims = holding.pod().gpuClaims();
    for (int i = 0; i < claims.size(); i++) {
      bits |= claims.get(i).isWhole() ? holding.gpusByClaim().get(i).bits() : 0;
    }
    return bits;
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
        ? new NodeState(node, known).withAll(fewer)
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
    return empty(changed).withAll(holdings);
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
    return largest == Resources.MAX || cards.isSaturated();
  }

  /** False for a vacant slot, and for a node of which only pods have been reported. */
  public boolean known() {
    return known;
  }

  /** Whether the node is ready and needs no toleration. */
  public boolean open() {
    return open;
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

  @Override
  public long allocatable(Resource resource) {
    return allocatable.get(resource);
  }

  // The built-in resources are singletons, and these are the hottest calls there are.
  @Override
  @SuppressWarnings("ReferenceEquality")
  public long used(Resource resource) {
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
    return GpuSet.ofBits(cards.healthy);
  }

  @Override
  public GpuSet idleGpus() {
    return GpuSet.ofBits(cards.idle);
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
    return (heldWhole & 1L << index) != 0 ? 0 : cards.unclaimedMemory(index);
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
