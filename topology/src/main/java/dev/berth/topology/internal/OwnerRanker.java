package dev.berth.topology.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Pod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** For a guaranteed pod: its tenant's bound cells, and cells that it is safe to bind. */
final class OwnerRanker extends CellRanker {
  private final String tenant;
  private final boolean combining;

  /** For each chain in which the tenant may bind, {@link ChainState#splitLimit} by level. */
  private final Map<ChainState, int[]> splitLimits = new HashMap<>(2);

  private final List<Object> key = new ArrayList<>();

  /** With {@code combining}, one pod may bind several cells smaller than a node. */
  OwnerRanker(Cells cells, CellRequest request, Pod pod, boolean combining) {
    super(cells, request, pod);
    this.tenant = requireNonNull(request.tenant());
    this.combining = combining;
    Collections.addAll(key, cells, request, leftToScores, combining);
    for (ChainState chain : cells.chainsOf(tenant)) {
      if (request.pin() == null && request.mayUse(chain.name)) {
        splitLimits.put(chain, limitsIn(chain));
      }
    }
  }

  private int[] limitsIn(ChainState chain) {
    int[] limits = new int[chain.top + 1];
    for (int level = 0; level <= chain.top; level++) {
      boolean useful = combining || chain.size(level) >= finder.fewestCards();
      limits[level] = useful ? chain.splitLimit(tenant, level) : -1;
      key.add(limits[level]);
      if (combining) {
        key.add(Math.min(Gpu.MAX_PER_NODE, chain.unbound(tenant, level)));
        key.add(Math.min(Gpu.MAX_PER_NODE, chain.slack(level)));
      }
    }
    return limits;
  }

  @Override
  public Object key() {
    return key;
  }

  @Override
  boolean suitsCardlessPod(NodeSlice slice) {
    return !slice.chain.hasTenants() || slice.cardsOf(tenant, request.pin()) != 0;
  }

  @Override
  void offerPlaces(NodeState node, List<NodeSlice> slices, long candidates) {
    for (int i = 0; i < slices.size(); i++) {
      NodeSlice slice = slices.get(i);
      if (slice.belongsToOtherThan(tenant) || !request.mayUse(slice.chain.name)) {
        continue;
      }
      long owned = candidates & slice.cardsOf(tenant, request.pin());
      if (finder.find(slice, node, owned)) {
        int room = roomUpTo(slice, slice.bindings.get(0).cell.level());
        int rank = Ranks.of(!slice.shortOfSku, finder.span, room);
        offer(rank | Ranks.ALREADY_BOUND, slice, node, owned, List.of());
      }
      int[] limits = slice.boundCards() == slice.cards ? null : splitLimits.get(slice.chain);
      if (limits != null) {
        offerUnbound(slice, node, candidates, limits);
        if (combining) {
          combine(slice, node, candidates, owned);
        }
      }
    }
  }

  private void offerUnbound(NodeSlice slice, NodeState node, long candidates, int[] limits) {
    ChainState chain = slice.chain;
    for (int level = 0; level < limits.length; level++) {
      long[] parts = slice.masks[Math.min(level, chain.nodeLevel)];
      for (int position = 0; limits[level] >= 0 && position < parts.length; position++) {
        long usable = candidates & parts[position];
        int from = usable == 0 ? -1 : chain.free.freeLevel(level, slice.cellIndex(level, position));
        if (from >= 0 && from <= limits[level] && finder.find(slice, node, usable)) {
          boolean whole = level >= chain.nodeLevel;
          boolean damaged =
              whole
                  ? chain.isDamaged(slice, level)
                  : slice.shortOfSku || slice.draining || (slice.lostCards & parts[position]) != 0;
          boolean borrowed =
              whole ? chain.isBusy(slice, level) : (parts[position] & ~node.idleGpuBits()) != 0;
          boolean splitsDamaged = chain.isDamaged(slice, Math.max(from, chain.nodeLevel));
          int rank =
              Ranks.of(!damaged, finder.span, chain.size(level))
                  | Ranks.newlyBound(from - level, splitsDamaged, borrowed);
          offer(rank, slice, node, usable, List.of(slice.cell(level, position)));
        }
      }
    }
  }

  /** Binds cells on trial, the largest and emptiest first, until the pod fits. */
  private void combine(NodeSlice slice, NodeState node, long candidates, long owned) {
    ChainState chain = slice.chain;
    List<Cell> parts = new ArrayList<>();
    for (int level = chain.nodeLevel - 1; level >= 0; level--) {
      for (int i = 0; chain.unbound(tenant, level) > 0 && i < slice.masks[level].length; i++) {
        parts.add(slice.cell(level, i));
      }
    }
    // Cells that lie side by side are the closest, unless some links show in no cell.
    long open = owned | (candidates & ~slice.boundCards());
    long linked =
        slice.groups.hasUnevenTiers() && finder.find(slice, node, open)
            ? finder.cards(slice, node, open)
            : 0;
    parts.sort(
        Comparator.comparingInt((Cell cell) -> -cell.level())
            .thenComparingInt(cell -> -Long.bitCount(cell.cardsOn(slice) & candidates))
            .thenComparingInt(cell -> -Long.bitCount(cell.cardsOn(slice) & linked)));
    List<Cell> taken = new ArrayList<>();
    long usable = owned;
    for (Cell cell : parts) {
      if ((cell.cardsOn(slice) & candidates) != 0 && chain.tryTake(cell, tenant)) {
        taken.add(cell);
        usable |= cell.cardsOn(slice) & candidates;
        if (finder.find(slice, node, usable)) {
          int rank =
              Ranks.of(!slice.shortOfSku && !slice.draining, finder.span, Long.bitCount(usable));
          offer(rank, slice, node, usable, taken);
          break;
        }
      }
    }
    taken.forEach(cell -> chain.giveBack(cell, tenant));
  }

  @Override
  public Allocation charged(Allocation found, NodeState node) {
    long cards = found.gpus().bits();
    List<Cell> charged = new ArrayList<>(1);
    List<Cell> newCells = cards == 0 ? List.of() : newCellsOn(node);
    for (NodeSlice slice : cells.slicesOf(node)) {
      for (Binding binding : slice.bindings) {
        if ((binding.cell.cardsOn(slice) & cards) != 0) {
          charged.add(binding.cell);
        }
      }
      for (Cell cell : newCells) {
        if (cell.overlaps(slice) && (cell.cardsOn(slice) & cards) != 0) {
          charged.add(cell);
        }
      }
    }
    return found.chargedTo(new QuotaCharge(tenant, request.pin(), charged));
  }

  @Override
  public Reason reason(NodeState node) {
    String whose =
        request.pin() == null ? "tenant " + tenant + "'s cells" : "pinned cell " + request.pin();
    return Reason.of(ReasonCode.OUTSIDE_CELLS, tenant, "without room in " + whose);
  }
}
