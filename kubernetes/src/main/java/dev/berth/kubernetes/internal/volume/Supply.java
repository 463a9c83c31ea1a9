package dev.berth.kubernetes.internal.volume;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.model.Node;
import dev.berth.core.model.Selector;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** What one storage class can give unbound claims: spare volumes, and new ones from its driver. */
final class Supply {
  /** More volumes than any node's pods could ask for. */
  static final long PLENTY = 1 << 20;

  /** A shape is kept after its last claim, since adding one changes every node. */
  private static final int MAX_IDLE_SHAPES = 16;

  /** A CSIStorageCapacity. */
  record Capacity(long free, long largestVolume) {
    static Capacity of(JsonNode capacity) {
      long free = Terms.bytes(capacity.path("capacity"));
      if (!capacity.hasNonNull("maximumVolumeSize")) {
        return new Capacity(free, free);
      }
      return new Capacity(
          capacity.hasNonNull("capacity") ? free : Long.MAX_VALUE,
          Terms.bytes(capacity.path("maximumVolumeSize")));
    }

    long volumesOf(long bytes) {
      return largestVolume < bytes ? 0 : Math.max(1, Math.min(PLENTY, free / bytes));
    }
  }

  final ByReach<PersistentVolume> spare = new ByReach<>();
  final ByReach<Capacity> capacities = new ByReach<>();

  /** Empty if the class makes no volumes. */
  String provisioner = "";

  List<Selector> topologies = Terms.ANYWHERE;
  boolean tracksCapacity;
  boolean hadSpare;

  private final Set<ClaimShape> shapes = new LinkedHashSet<>();
  private final Multiset<ClaimShape> waiting = HashMultiset.create();

  /** Whether nodes must count what they can serve. If not, the allowed topologies say it all. */
  boolean isCounted() {
    return provisioner.isEmpty()
        || tracksCapacity
        || (hadSpare && !topologies.equals(Terms.ANYWHERE));
  }

  /** Whether two claims that each node's counts allow could still need the same volume. */
  boolean isContended() {
    return isCounted()
        && !spare.isEmpty()
        && !waiting.isEmpty()
        && (spare.anyWide() || waiting.elementSet().size() > 1);
  }

  /** Returns whether the nodes have a new shape to count. */
  boolean addWaiting(ClaimShape shape) {
    waiting.add(shape);
    if (shapes.contains(shape)) {
      return false;
    }
    if (shapes.size() >= waiting.elementSet().size() + MAX_IDLE_SHAPES) {
      shapes.retainAll(waiting.elementSet());
    }
    shapes.add(shape);
    return isCounted();
  }

  void removeWaiting(ClaimShape shape) {
    waiting.remove(shape);
  }

  Set<ClaimShape> countedShapes() {
    return isCounted() ? shapes : Set.of();
  }

  long count(ClaimShape shape, Node node) {
    return Math.min(
        PLENTY,
        provisionable(shape, node) + spare.reachedBy(node).stream().filter(shape::suits).count());
  }

  long provisionable(ClaimShape shape, Node node) {
    if (provisioner.isEmpty() || !ByReach.reaches(topologies, node)) {
      return 0;
    }
    return !tracksCapacity || shape.bytes() == 0
        ? PLENTY
        : capacities.reachedBy(node).stream()
            .mapToLong(pool -> pool.volumesOf(shape.bytes()))
            .sum();
  }
}
