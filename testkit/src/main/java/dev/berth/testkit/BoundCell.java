package dev.berth.testkit;

import dev.berth.core.model.GpuSet;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Chain;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A physical cell that stands for a quota cell or a pin.
 *
 * @param pin empty for a quota cell
 */
record BoundCell(Chain chain, int level, int index, String tenant, String pin) {
  /** Returns the pins, and the cells that live pods' records imply, each with its cards in use. */
  static Map<BoundCell, Set<Integer>> of(Host host) {
    Map<BoundCell, Set<Integer>> bound = new LinkedHashMap<>();
    for (Chain chain : host.cells().chains()) {
      for (Chain.Pin pin : chain.pins()) {
        bound.put(
            new BoundCell(chain, pin.level(), pin.index(), pin.tenant(), pin.id()),
            new HashSet<>());
      }
    }
    for (HostedPod pod : host.pods.values()) {
      if (pod.isLive()) {
        add(host.cells(), pod.gang.terms, pod, bound);
      }
    }

    return bound;
  }

  private static void add(
      CellConfig cells, Gang gang, HostedPod pod, Map<BoundCell, Set<Integer>> bound) {
    PlacementRecord record = pod.record;
    for (GpuSet cards : record.guaranteed() ? record.gpusByClaim() : List.<GpuSet>of()) {
      for (int card : cards.toList()) {
        Leaf leaf = Leaf.of(cells, pod.node, card).orElse(null);
        if (leaf == null) {
          continue;
        }
        int level = leaf.chain().types().indexOf(record.cellTypes().getOrDefault(card, ""));
        if (level < 0 || gang.tenant().isEmpty()) {
          throw new AssertionError(pod.name() + " is guaranteed in no cell: " + pod.record);
        }
        String pin = gang.pinnedCell().orElse("");
        BoundCell cell =
            new BoundCell(leaf.chain(), level, leaf.cellAt(level), gang.tenant().get(), pin);
        bound.computeIfAbsent(cell, unused -> new HashSet<>()).add(leaf.position());
      }
    }
  }

  int size() {
    return chain.sizes().get(level);
  }

  int firstCard() {
    return index * size();
  }

  boolean overlaps(BoundCell other) {
    return chain.equals(other.chain)
        && firstCard() < other.firstCard() + other.size()
        && other.firstCard() < firstCard() + size();
  }

  @Override
  public String toString() {
    return "%s %d of %s %s".formatted(chain.types().get(level), index, tenant, pin).strip();
  }
}
