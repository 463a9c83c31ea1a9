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
  OwnerRanker(Cells cells, CellRequest cellRequest, Pod pod, boolean combining) {
    super(cells, cellRequest, pod);
    this.tenant = requireNonNull(cellRequest.tenant());
    this.combining = combining;
    Collections.addAll(key, cells, cellRequest, leftToScores, combining);
    for (ChainState chain : cells.chainsOf(tenant)) {
      if (cellRequest.pin() == null && cellRequest.mayUse(chain.config.name())) {
        splitLimits.put(chain, limitsIn(chain));
      }
    }
  }

  private int[] limitsIn(ChainState chain) {
    int[] limits = new int[chain.top + 1];
    for (int level = 0; level <= chain.top; level++) {
      boolean useful = combining || chain.size(level) >= tightest.fewestCards();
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
  boolean isWelcome(Site site) {
    return !site.chain.hasTenants() || site.cardsOf(tenant, cellRequest.pin()) != 0;
  }

  @Override
  void survey(NodeState node, List<Site> sites, long candidates) {
    for (int i = 0; i < sites.size(); i++) {
      Site site = sites.get(i);
      if (site.belongsToOtherThan(tenant) || !cellRequest.mayUse(site.chain.name)) {
        continue;
      }
      long owned = candidates & site.cardsOf(tenant, cellRequest.pin());
      if (tightest.find(site, node, owned)) {
        int room = roomUpTo(site, site.bindings.get(0).cell.level());
        int rank = Ranks.of(!site.shortOfSku, site.chain.size(tightest.level), room);
        offer(rank | Ranks.alreadyBound(), site, node, owned, List.of());
      }
      int[] limits = site.boundCards() == site.cards ? null : splitLimits.get(site.chain);
      if (limits != null) {
        surveyUnbound(site, node, candidates, limits);
        if (combining) {
          combine(site, node, candidates, owned);
        }
      }
    }
  }

  private void surveyUnbound(Site site, NodeState node, long candidates, int[] limits) {
    ChainState chain = site.chain;
    for (int level = 0; level < limits.length; level++) {
      long[] parts = site.masks[Math.min(level, chain.nodeLevel)];
      for (int position = 0; limits[level] >= 0 && position < parts.length; position++) {
        long usable = candidates & parts[position];
        int from = usable == 0 ? -1 : chain.free.freeLevel(level, site.cellIndex(level, position));
        if (from >= 0 && from <= limits[level] && tightest.find(site, node, usable)) {
          boolean whole = level >= chain.nodeLevel;
          boolean damaged =
              whole
                  ? chain.isDamaged(site, level)
                  : site.shortOfSku || (site.lostCards & parts[position]) != 0;
          boolean borrowed =
              whole ? chain.isBusy(site, level) : (parts[position] & ~node.idleGpuBits()) != 0;
          boolean splitsDamaged = chain.isDamaged(site, Math.max(from, chain.nodeLevel));
          int rank =
              Ranks.of(!damaged, chain.size(tightest.level), chain.size(level))
                  | Ranks.newlyBound(from - level, splitsDamaged, borrowed);
          offer(rank, site, node, usable, List.of(site.cell(level, position)));
        }
      }
    }
  }

  /** Binds cells on trial, the largest and emptiest first, until the pod fits. */
  private void combine(Site site, NodeState node, long candidates, long owned) {
    ChainState chain = site.chain;
    List<Cell> parts = new ArrayList<>();
    for (int level = chain.nodeLevel - 1; level >= 0; level--) {
      for (int i = 0; chain.unbound(tenant, level) > 0 && i < site.masks[level].length; i++) {
        parts.add(site.cell(level, i));
      }
    }
    parts.sort(
        Comparator.comparingInt((Cell cell) -> -cell.level())
            .thenComparingInt(cell -> -Long.bitCount(cell.cardsOn(site) & candidates)));
    List<Cell> taken = new ArrayList<>();
    long usable = owned;
    for (Cell cell : parts) {
      if ((cell.cardsOn(site) & candidates) != 0 && chain.tryTake(cell, tenant)) {
        taken.add(cell);
        usable |= cell.cardsOn(site) & candidates;
        if (tightest.find(site, node, usable)) {
          int rank = Ranks.of(!site.shortOfSku, chain.size(tightest.level), Long.bitCount(usable));
          offer(rank, site, node, usable, taken);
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
    for (Site site : cells.sitesOf(node)) {
      for (Binding binding : site.bindings) {
        if ((binding.cell.cardsOn(site) & cards) != 0) {
          charged.add(binding.cell);
        }
      }
      for (Cell cell : newCells) {
        if (cell.overlaps(site) && (cell.cardsOn(site) & cards) != 0) {
          charged.add(cell);
        }
      }
    }
    return found.chargedTo(new QuotaCharge(tenant, cellRequest.pin(), charged));
  }

  @Override
  public Reason reason(NodeState node) {
    String whose =
        cellRequest.pin() == null
            ? "tenant " + tenant + "'s cells"
            : "pinned cell " + cellRequest.pin();
    return Reason.of(ReasonCode.OUTSIDE_CELLS, tenant, "without room in " + whose);
  }
}
