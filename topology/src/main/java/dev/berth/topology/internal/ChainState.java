package dev.berth.topology.internal;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.GpuSet;
import dev.berth.topology.BuddyAllocator;
import dev.berth.topology.Chain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/*
 * Which cells of a chain are bound, and which may be.
 *
 * A quota cell is bound to a physical cell while it has a guaranteed allocation. For each level,
 *
 *   slack(L) = free(L) + slack(L + 1) * fanout(L + 1) - owed(L)
 *
 * where owed counts the unbound quota cells of all tenants. While no slack is negative, every one of
 * them can still be bound. Binding a cell of level L inside a free cell of level F lowers the slack
 * of each level above L up to F by one, and no other; unbinding lowers none.
 */
final class ChainState {
  final Chain config;
  final String name;
  final int nodeLevel;
  final int top;
  final List<NodeSlice> slices = new ArrayList<>();
  final BuddyAllocator free;

  /** The models of the cards that nodes have reported for this chain. */
  final Multiset<String> models = HashMultiset.create();

  private final Ledger ledger;
  private final int[] sizes;
  private final int[] owed;
  private final Map<String, int[]> unbound = new HashMap<>();
  private final Map<Cell, Binding> bindings = new HashMap<>();
  private final Map<String, Long> chargedByTenant = new HashMap<>();
  private final Map<String, Long> chargedByPin = new HashMap<>();
  private final Map<String, Long> cardsByNode = new HashMap<>();

  /** For cells above the node, by level and index: how many slices are busy, or damaged. */
  private final int[][] busySlices;

  private final int[][] damagedSlices;

  ChainState(Chain config, Ledger ledger) {
    this.config = config;
    this.name = config.name();
    this.ledger = ledger;
    nodeLevel = config.nodeLevel();
    top = config.types().size() - 1;
    sizes = config.sizes().stream().mapToInt(Integer::intValue).toArray();
    owed = new int[top + 1];
    busySlices = new int[top + 1][];
    damagedSlices = new int[top + 1][];
    int nodes = config.nodes().size();
    for (int level = nodeLevel + 1; level <= top; level++) {
      busySlices[level] = new int[nodes / nodesIn(level)];
      damagedSlices[level] = new int[nodes / nodesIn(level)];
    }
    free =
        new BuddyAllocator(
            nodes / nodesIn(top), IntStream.rangeClosed(1, top).map(this::fanout).toArray());
    Map<List<Integer>, long[][]> layouts = new HashMap<>();
    Map<Object, CardGroups> groups = new HashMap<>();
    for (int i = 0; i < nodes; i++) {
      long[][] masks = layouts.computeIfAbsent(config.cards().get(i), this::masksOf);
      List<List<GpuSet>> uneven =
          config.unevenLevels().getOrDefault(config.nodes().get(i), List.of());
      CardGroups linked =
          groups.computeIfAbsent(
              List.of(config.cards().get(i), uneven), unused -> new CardGroups(masks, uneven));
      NodeSlice slice = new NodeSlice(this, i, masks, linked);
      slices.add(slice);
      cardsByNode.merge(slice.node, slice.cards, (one, other) -> one | other);
    }
    for (Chain.Quota quota : config.quotas()) {
      unbound.computeIfAbsent(quota.tenant(), unused -> new int[top + 1])[quota.level()] +=
          quota.count();
      owed[quota.level()] += quota.count();
    }
    for (Chain.Pin pin : config.pins()) {
      free.take(pin.level(), pin.index());
      attach(new Binding(new Cell(this, pin.level(), pin.index()), pin.tenant(), pin.id()));
    }
  }

  private long[][] masksOf(List<Integer> cards) {
    long[][] masks = new long[nodeLevel + 1][];
    for (int level = 0; level <= nodeLevel; level++) {
      masks[level] =
          Lists.partition(cards, sizes[level]).stream()
              .mapToLong(part -> GpuSet.copyOf(part).bits())
              .toArray();
    }
    return masks;
  }

  int size(int level) {
    return sizes[level];
  }

  int nodesIn(int level) {
    return sizes[level] / sizes[nodeLevel];
  }

  private int fanout(int level) {
    return sizes[level] / sizes[level - 1];
  }

  long cardsOn(String node) {
    return cardsByNode.getOrDefault(node, 0L);
  }

  boolean hasTenants() {
    return !unbound.isEmpty() || !config.pins().isEmpty();
  }

  boolean hasQuotaOf(String tenant) {
    return unbound.containsKey(tenant);
  }

  int unbound(String tenant, int level) {
    int[] cells = unbound.get(tenant);
    return cells == null ? 0 : cells[level];
  }

  boolean hasUnboundSubNodeCells(String tenant) {
    for (int level = 0; level < nodeLevel; level++) {
      if (unbound(tenant, level) > 0) {
        return true;
      }
    }
    return false;
  }

  long slack(int level) {
    long above = level == top ? 0 : slack(level + 1) * fanout(level + 1);
    return free.freeCells(level) + above - owed[level];
  }

  /** Returns the highest level that may be split for a new cell; -1 if the quota has none left. */
  int splitLimit(String tenant, int level) {
    if (unbound(tenant, level) == 0) {
      return -1;
    }
    int limit = level;
    while (limit < top && slack(limit + 1) > 0) {
      limit++;
    }
    return limit;
  }

  /** Takes a cell of the tenant's quota if that is safe, without binding it. For what-ifs. */
  boolean tryTake(Cell cell, String tenant) {
    int from = free.freeLevel(cell.level(), cell.index());
    if (from < 0 || from > splitLimit(tenant, cell.level())) {
      return false;
    }
    free.take(cell.level(), cell.index());
    owe(tenant, cell.level(), -1);
    return true;
  }

  void giveBack(Cell cell, String tenant) {
    free.release(cell.level(), cell.index());
    owe(tenant, cell.level(), 1);
  }

  private void owe(String tenant, int level, int change) {
    requireNonNull(unbound.get(tenant))[level] += change;
    owed[level] += change;
  }

  void charge(String tenant, @Nullable String pin, long thousandths) {
    (pin == null ? chargedByTenant : chargedByPin)
        .merge(pin == null ? tenant : pin, thousandths, (a, b) -> a + b == 0 ? null : a + b);
  }

  long charged(String tenant, @Nullable String pin) {
    return pin == null
        ? chargedByTenant.getOrDefault(tenant, 0L)
        : chargedByPin.getOrDefault(pin, 0L);
  }

  @Nullable Binding binding(Cell cell) {
    return bindings.get(cell);
  }

  List<Cell> boundCells() {
    return List.copyOf(bindings.keySet());
  }

  void acquire(Cell cell, String tenant) {
    Binding binding = bindings.get(cell);
    if (binding == null) {
      int from = free.freeLevel(cell.level(), cell.index());
      checkState(tryTake(cell, tenant), "a %s cannot be bound to %s", cell.type(), tenant);
      binding = new Binding(cell, tenant, null);
      attach(binding);
      touch(cell.ancestor(from));
    }
    binding.allocations++;
  }

  void release(Cell cell) {
    Binding binding = requireNonNull(bindings.get(cell));
    if (--binding.allocations == 0 && binding.pin == null) {
      bindings.remove(cell);
      cell.slices().forEach(slice -> slice.unbind(binding));
      giveBack(cell, binding.tenant);
      touch(cell.ancestor(free.freeLevel(cell.level(), cell.index())));
    }
  }

  private void attach(Binding binding) {
    bindings.put(binding.cell, binding);
    binding.cell.slices().forEach(slice -> slice.bind(binding));
  }

  void setBusy(NodeSlice slice, boolean busy) {
    if (slice.busy != busy) {
      slice.busy = busy;
      count(busySlices, slice, busy);
    }
  }

  void setDamaged(NodeSlice slice, boolean damaged) {
    if (slice.damaged != damaged) {
      slice.damaged = damaged;
      count(damagedSlices, slice, damaged);
    }
  }

  /** Whether the cell around a slice, at the node's level or higher, has a card in use. */
  boolean isBusy(NodeSlice slice, int level) {
    return level == nodeLevel ? slice.busy : busySlices[level][slice.cellIndex(level, 0)] > 0;
  }

  boolean isDamaged(NodeSlice slice, int level) {
    return level == nodeLevel ? slice.damaged : damagedSlices[level][slice.cellIndex(level, 0)] > 0;
  }

  private void count(int[][] counts, NodeSlice slice, boolean more) {
    int flipped = nodeLevel;
    for (int level = nodeLevel + 1; level <= top; level++) {
      int index = slice.cellIndex(level, 0);
      counts[level][index] += more ? 1 : -1;
      flipped = counts[level][index] == (more ? 1 : 0) ? level : flipped;
    }
    touch(slice.cell(flipped, 0));
  }

  /** Marks a cell's nodes as changed. The ledger has marked only the allocation's own node. */
  private void touch(Cell cell) {
    if (cell.level() > nodeLevel) {
      cell.slices().forEach(slice -> ledger.touch(slice.node));
    }
  }
}
