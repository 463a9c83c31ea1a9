package dev.berth.gang.internal.placement;

import com.google.common.primitives.Longs;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.placement.CountRelaxation.Offer;
import dev.berth.gang.internal.placement.CountRelaxation.Option;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Nodes that have the same room for the same kinds of member. */
final class NodeClass {
  private static final int MOST_BANDS = 64;
  private static final int FEWEST_BANDS = 8;

  final List<String> nodes = new ArrayList<>();

  /** Null if members take whole cards and any will do, so that they need only be counted. */
  final @Nullable CardRoom cards;

  private final MemberKinds kinds;
  private final long allowedKinds;
  private final long[] free;

  NodeClass(MemberKinds kinds, long allowedKinds, NodeState node, long allowedCards) {
    this.kinds = kinds;
    this.allowedKinds = allowedKinds;
    long[][] candidates = new long[kinds.size()][];
    long anyClaim = 0;
    long everyClaim = -1;
    for (int kind = 0; kind < kinds.size(); kind++) {
      List<GpuClaim> claims = allows(kind) ? kinds.pod(kind).gpuClaims() : List.of();
      candidates[kind] = new long[claims.size()];
      for (int c = 0; c < claims.size(); c++) {
        candidates[kind][c] = CardFit.candidates(claims.get(c), node) & allowedCards;
        anyClaim |= candidates[kind][c];
        everyClaim &= claims.get(c).isWhole() ? candidates[kind][c] : 0;
      }
    }
    cards = (anyClaim & ~everyClaim) == 0 ? null : new CardRoom(kinds, candidates, node);
    free = new long[kinds.resources.size()];
    for (int r = 0; r < free.length; r++) {
      Resource resource = kinds.resources.get(r);
      free[r] =
          kinds.usable(
              r, resource.equals(Resource.GPU) ? freeShares(node, anyClaim) : node.free(resource));
    }
  }

  private NodeClass(NodeClass like) {
    kinds = like.kinds;
    allowedKinds = like.allowedKinds;
    cards = like.cards;
    free = like.free.clone();
  }

  /**
   * Merges classes with similar room until there are few, as far as their cards allow. A merged
   * class has the least room of its parts, so what fits it fits them.
   */
  static List<NodeClass> coarsened(List<NodeClass> classes, int few) {
    long[] largest = new long[classes.get(0).free.length];
    classes.forEach(each -> Arrays.setAll(largest, r -> Math.max(largest[r], each.free[r])));
    Map<Object, NodeClass> merged = new LinkedHashMap<>();
    int bands = MOST_BANDS;
    do {
      merged.clear();
      for (NodeClass each : classes) {
        NodeClass into =
            merged.computeIfAbsent(each.signature(largest, bands), unused -> new NodeClass(each));
        Arrays.setAll(into.free, r -> Math.min(into.free[r], each.free[r]));
        into.nodes.addAll(each.nodes);
      }
      bands = bands * 3 / 4;
    } while (merged.size() > few && bands >= FEWEST_BANDS);
    return List.copyOf(merged.values());
  }

  private static long freeShares(NodeState node, long cards) {
    long sum = 0;
    for (long rest = cards; rest != 0; rest &= rest - 1) {
      sum += node.freeGpuShare(Long.numberOfTrailingZeros(rest));
    }
    return node.hasStrayGpus() ? Math.min(sum, node.free(Resource.GPU)) : sum;
  }

  private boolean allows(int kind) {
    return (allowedKinds >>> kind & 1) != 0;
  }

  /** Equal for nodes of one class. */
  Object signature() {
    return signature(free);
  }

  private Object signature(long[] largest, int bands) {
    long[] band = new long[free.length];
    Arrays.setAll(
        band,
        r ->
            kinds.resources.get(r).equals(Resource.GPU)
                ? free[r]
                : free[r] / (largest[r] / bands + 1));
    return signature(band);
  }

  private Object signature(long[] room) {
    return List.of(allowedKinds, Longs.asList(room), cards == null ? "" : cards.signature());
  }

  /**
   * Looks for a load of one node, with at most the members wanted. The first rows are the kinds.
   */
  Offer offer(double[] prices, double toBeat, int[] wanted, WorkBudget budget) {
    int[] most = new int[wanted.length];
    for (int kind = 0; kind < most.length; kind++) {
      most[kind] = allows(kind) ? wanted[kind] : 0;
    }
    Knapsack knapsack = new Knapsack(kinds.asks, kinds.rivals, most, prices, budget);
    int[] counts = knapsack.beat(toBeat, free, null, false);
    if (counts == null || cards == null) {
      return offerOf(counts, prices.length, false, knapsack.finished());
    }
    // The sums have room for a better load, but the single cards may not.
    if (cards.bound(prices, most, budget) <= toBeat) {
      return new Offer(null, true);
    }
    counts = knapsack.beat(toBeat, free, cards, false);
    return counts != null
        ? offerOf(counts, prices.length, false, false)
        : offerOf(knapsack.beat(toBeat, free, cards, true), prices.length, true, false);
  }

  private static Offer offerOf(int @Nullable [] counts, int rows, boolean spread, boolean certain) {
    if (counts == null) {
      return new Offer(null, certain);
    }
    double[] load = new double[rows];
    for (int kind = 0; kind < counts.length; kind++) {
      load[kind] = counts[kind];
    }
    return new Offer(new Option(load, spread), certain);
  }
}
