package dev.berth.testkit.internal.oracle;

import dev.berth.gang.model.Gang;
import dev.berth.testkit.internal.host.HostedPod;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Chain;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * A physical cell that stands for a quota cell or a pin.
 *
 * @param pin empty for a quota cell
 */
public record BoundCell(Chain chain, int level, int index, String tenant, String pin) {
  /** Returns the pins, and the cells that live pods' records imply, each with its cards in use. */
  public static Map<BoundCell, Set<Integer>> of(CellConfig cells, Collection<HostedPod> pods) {
    Map<BoundCell, Set<Integer>> bound = new LinkedHashMap<>();
    for (Chain chain : cells.chains()) {
      for (Chain.Pin pin : chain.pins()) {
        bound.put(
            new BoundCell(chain, pin.level(), pin.index(), pin.tenant(), pin.id()),
            new HashSet<>());
      }
    }
    for (HostedPod pod : pods) {
      if (pod.isLive() && pod.record.guaranteed()) {
        for (int card :
            pod.record.gpusByClaim().stream().flatMap(set -> set.toList().stream()).toList()) {
          Cells.chainOf(cells, pod.node, card).ifPresent(chain -> add(chain, pod, card, bound));
        }
      }
    }
    return bound;
  }

  private static void add(
      Chain chain, HostedPod pod, int card, Map<BoundCell, Set<Integer>> bound) {
    Gang gang = pod.gang.terms;
    int level = chain.types().indexOf(pod.record.cellTypes().getOrDefault(card, ""));
    if (level < 0 || gang.tenant().isEmpty()) {
      throw new AssertionError(pod.name() + " is guaranteed in no cell: " + pod.record);
    }
    int position = Cells.position(chain, pod.node, card);
    int index = position / chain.sizes().get(level);
    BoundCell cell =
        new BoundCell(chain, level, index, gang.tenant().get(), gang.pinnedCell().orElse(""));
    bound.computeIfAbsent(cell, unused -> new HashSet<>()).add(position);
  }

  public int size() {
    return chain.sizes().get(level);
  }

  public int firstCard() {
    return index * size();
  }

  public boolean overlaps(BoundCell other) {
    return chain.equals(other.chain)
        && firstCard() < other.firstCard() + other.size()
        && other.firstCard() < firstCard() + size();
  }

  @Override
  public String toString() {
    return "%s %d of %s %s".formatted(chain.types().get(level), index, tenant, pin).strip();
  }
}
