package dev.berth.topology.internal;

import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Spread;
import java.util.List;

/**
 * Steers one pod to the tightest cell that its claimant may use. A subclass offers the places of a
 * site; this keeps the best. Valid for one search.
 */
public abstract class CellRanker implements NodeRanker {
  final Cells cells;
  final CellRequest cellRequest;
  final Tightest tightest;
  final boolean needsCards;

  /**
   * A pod that states preferences is only kept to preferred cells, and its scores pick the node.
   */
  final boolean leftToScores;

  private int bestRank;
  private boolean wantsCards;
  private long bestCards;
  private long offeredCards;
  private List<Cell> bestNewCells = List.of();

  CellRanker(Cells cells, CellRequest cellRequest, Pod pod) {
    this.cells = cells;
    this.cellRequest = cellRequest;
    this.tightest = new Tightest(pod);
    this.needsCards = !pod.gpuClaims().isEmpty();
    this.leftToScores = statesPreference(pod);
  }

  /** Whether the pod has a preferred affinity or a soft spread, which packing must not outvote. */
  public static boolean statesPreference(Pod pod) {
    for (PodAffinity term : pod.podAffinities()) {
      if (!term.required()) {
        return true;
      }
    }
    for (Spread spread : pod.spreads()) {
      if (!spread.required()) {
        return true;
      }
    }
    return !pod.nodePreferences().isEmpty();
  }

  /** Whether a rank says that the place is one to use before any that is not. */
  public static boolean isPreferred(int rank) {
    return rank >= Ranks.PREFERRED;
  }

  /** Calls {@link #offer} or {@link #offerOutside} for each place on the node. */
  abstract void survey(NodeState node, List<Site> sites, long candidates);

  /** Whether a pod without cards is out of other tenants' way on these sites. */
  abstract boolean isWelcome(Site site);

  @Override
  public final int rank(NodeState node) {
    wantsCards = false;
    int rank = evaluate(node);
    return leftToScores && rank != REFUSED ? rank & Ranks.PREFERRED : rank;
  }

  @Override
  public final long allowedGpus(NodeState node) {
    wantsCards = true;
    evaluate(node);
    return bestCards;
  }

  /** After {@link #rank}, the cards of all the places that were on offer there. */
  public final long offeredGpus() {
    return offeredCards;
  }

  /**
   * Returns the allocation that a search with this ranker found, marked with what it is charged to.
   */
  public Allocation charged(Allocation found, NodeState node) {
    return found;
  }

  final List<Cell> newCellsOn(NodeState node) {
    allowedGpus(node);
    return bestNewCells;
  }

  private int evaluate(NodeState node) {
    bestRank = REFUSED;
    bestCards = 0;
    offeredCards = 0;
    List<Site> sites = cells.sitesOf(node);
    if (!needsCards) {
      return sites.stream().allMatch(this::isWelcome) ? Ranks.PREFERRED : 0;
    }
    survey(node, sites, tightest.candidates(node) & cellRequest.cards());
    return bestRank;
  }

  /** Offers the place that {@link #tightest} has just found among {@code usable}. */
  final void offer(int rank, Site site, NodeState node, long usable, List<Cell> newCells) {
    offeredCards |= usable;
    if (rank > bestRank) {
      bestRank = rank;
      if (wantsCards) {
        bestCards = tightest.cards(site, node, usable);
        bestNewCells = newCells;
      }
    }
  }

  final void offerOutside(long usable) {
    offeredCards |= usable;
    bestRank = Ranks.BEST;
    bestCards = usable;
  }

  /** The room just found, widened to the idle cell above the node that it would break. */
  final int roomUpTo(Site site, int highestLevel) {
    ChainState chain = site.chain;
    int room = tightest.room;
    if (room == chain.size(chain.nodeLevel)) {
      for (int level = chain.nodeLevel + 1;
          level <= highestLevel && !chain.isBusy(site, level);
          level++) {
        room = chain.size(level);
      }
    }
    return room;
  }
}
