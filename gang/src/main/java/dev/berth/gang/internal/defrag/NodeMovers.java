package dev.berth.gang.internal.defrag;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Resource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The gangs that could leave one node. Searches for many jobs share it while the node stays as it
 * is. Most nodes are never opened, so each part is worked out only when asked for.
 */
final class NodeMovers {
  private static final int MAX_GANGS_TO_TRY = 8;

  private final Movers movers;
  private final NodeState node;
  private final long widestGap;
  private final long mostCards;

  /** By the thousandths of cards to free, a price below which no set frees them. */
  private final Map<Long, Optional<Price>> leastPrices = new HashMap<>(4);

  private @Nullable List<Mover> small;

  private @Nullable NodeState emptied;

  NodeMovers(Movers movers, NodeState node) {
    this.movers = movers;
    this.node = node;
    widestGap = movers.widestGap();
    long cards = Math.max(0, node.free(Resource.GPU));
    for (int i = 0; i < node.allocationCount(); i++) {
      long gpu = node.allocation(i).gpuCost();
      cards += gpu <= widestGap ? gpu : 0;
    }
    mostCards = cards;
  }

  NodeState node() {
    return node;
  }

  /**
   * No moves leave more cards free here. It rules out most nodes of a full cluster, whose pods are
   * too large for any gap.
   */
  long mostCards() {
    return mostCards;
  }

  /** The gangs with a pod here that is small enough for some gap, the cheapest first. */
  List<Mover> small(Effort effort) {
    if (small == null) {
      effort.spend(node.allocationCount());
      small = movers.on(node, pod -> pod.pod().requests().get(Resource.GPU) <= widestGap);
    }
    return small;
  }

  /** False if surely no pod that a gang has here fits on another node. */
  boolean mayLeave(Mover gang, Effort effort) {
    return Iterables.any(
        gang.pods(), pod -> pod.node().equals(node.name()) && movers.mayGoElsewhere(pod, effort));
  }

  /** The node without its {@link #small} gangs. */
  NodeState emptied(Effort effort) {
    if (emptied == null) {
      emptied = Opening.without(node, small(effort));
    }
    return emptied;
  }

  /** No set that frees so many cards is cheaper. Empty if none does. */
  Optional<Price> leastPrice(long cards, Effort effort) {
    return leastPrices.computeIfAbsent(
        cards, unused -> Optional.ofNullable(cheapest(small(effort), 0, cards)));
  }

  /**
   * Tries the sets of the few gangs that most nodes have. Of more, it takes the cheapest gang's
   * price.
   */
  private @Nullable Price cheapest(List<Mover> gangs, int from, long cards) {
    Price best = null;
    for (int i = from;
        i < gangs.size() && (best == null || gangs.get(i).price().compareTo(best) < 0);
        i++) {
      Price price = gangs.get(i).price();
      long rest = cards - gangs.get(i).gpuOn(node);
      if (rest > 0 && gangs.size() <= MAX_GANGS_TO_TRY) {
        Price others = cheapest(gangs, i + 1, rest);
        price = others == null ? null : price.plus(others);
      }
      best = price != null && (best == null || price.compareTo(best) < 0) ? price : best;
    }
    return best;
  }
}
