package dev.berth.topology.internal;

import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Spread;
import java.util.List;

/**
 * Ranks nodes by the smallest cell that a pod's {@link CellRequest} may use. A subclass offers the
 * places on a node, and this keeps the best. Valid for one search.
 */
public abstract class CellRanker implements NodeRanker {
  final Cells cells;
  final CellRequest request;
  final TightestCellFinder finder;
  final boolean needsCards;

  /** Whether the rank only says "preferred or not", so that the scores pick the node. */
  final boolean leftToScores;

  private int bestRank;
  private long bestIdleNeighbours;
  private boolean wantsCards;
  private long bestCards;
  private long offeredCards;
  private List<Cell> bestNewCells = List.of();

  CellRanker(Cells cells, CellRequest request, Pod pod) {
    this.cells = cells;
    this.request = request;
    this.finder = new TightestCellFinder(pod);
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

  /** Whether a rank has the {@link Ranks#PREFERRED} bit. */
  public static boolean isPreferred(int rank) {
    return rank >= Ranks.PREFERRED;
  }

  /** Calls {@link #offer} or {@link #offerOutside} for each place on the node. */
  abstract void offerPlaces(NodeState node, List<NodeSlice> slices, long candidates);

  /** Whether a pod without cards would be out of other tenants' way on this slice. */
  abstract boolean suitsCardlessPod(NodeSlice slice);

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

  /** Returns an allocation found with this ranker, with its {@link QuotaCharge} if it has one. */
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
    List<NodeSlice> slices = cells.slicesOf(node);
    if (!needsCards) {
      return slices.stream().allMatch(this::suitsCardlessPod) ? Ranks.PREFERRED : 0;
    }
    offerPlaces(node, slices, finder.candidates(node) & request.cards());
    return bestRank;
  }

  /** Offers the place that {@link #finder} has just found among {@code usable}. */
  final void offer(int rank, NodeSlice slice, NodeState node, long usable, List<Cell> newCells) {
    offeredCards |= usable;
    if (rank > bestRank || (rank == bestRank && finder.idleNeighbours < bestIdleNeighbours)) {
      bestRank = rank;
      bestIdleNeighbours = finder.idleNeighbours;
      if (wantsCards) {
        bestCards = finder.cards(slice, node, usable);
        bestNewCells = newCells;
      }
    }
  }

  final void offerOutside(long usable) {
    offeredCards |= usable;
    bestRank = Ranks.BEST;
    bestCards = usable;
  }

  /** Returns the room just found or, on an idle node, that of the largest idle cell around it. */
  final int roomUpTo(NodeSlice slice, int highestLevel) {
    ChainState chain = slice.chain;
    int room = finder.room;
    if (room == chain.size(chain.nodeLevel)) {
      for (int level = chain.nodeLevel + 1;
          level <= highestLevel && !chain.isBusy(slice, level);
          level++) {
        room = chain.size(level);
      }
    }
    return room;
  }
}
