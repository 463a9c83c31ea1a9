package dev.berth.gang.internal.preemption;

import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lower bounds on what room costs, from sums of resources alone. */
final class CostBounds {
  private static final List<Resource> RESOURCES =
      List.of(Resource.GPU, Resource.CPU, Resource.MEMORY);

  private record Offer(long rank, long work, long freed) {}

  private static final Comparator<Offer> CHEAPEST_FIRST =
      Comparator.comparingLong(Offer::rank)
          .thenComparingDouble(offer -> (double) offer.work() / (double) offer.freed());

  private CostBounds() {}

  /**
   * Returns a bound on the victims that make room on a node for one pod, or null if none can.
   *
   * @param sharers among how many nodes, at most, a victim's cost may be divided
   */
  static @Nullable PreemptionCost onNode(
      NodeState node, List<Victim> victims, Pod pod, int sharers) {
    PreemptionCost bound = PreemptionCost.NOTHING;
    for (Resource resource : RESOURCES) {
      long lacking = pod.requests().get(resource) - node.free(resource);
      PreemptionCost least =
          lacking > 0 ? toFree(lacking, resource, node, victims, sharers) : PreemptionCost.NOTHING;
      if (least == null) {
        return null;
      }
      bound = least.compareWork(bound) > 0 ? least : bound;
    }
    return bound;
  }

  /** Takes victims as if they could be split. Only the work at the highest rank is certain. */
  private static @Nullable PreemptionCost toFree(
      long amount, Resource resource, NodeState node, List<Victim> victims, int sharers) {
    List<Offer> offers = new ArrayList<>(victims.size());
    for (Victim victim : victims) {
      long freed = Math.min(amount, victim.freedOn(node, resource));
      if (freed > 0) {
        offers.add(
            new Offer(
                victim.cost().rank(),
                victim.cost().work() / (sharers == 1 ? 1 : Math.min(sharers, victim.nodeCount())),
                freed));
      }
    }
    offers.sort(CHEAPEST_FIRST);
    long lacking = amount;
    long work = 0;
    long rank = -1;
    for (Offer offer : offers) {
      work = offer.rank() == rank ? work : 0;
      rank = offer.rank();
      if (offer.freed() >= lacking) {
        long part =
            offer.freed() == lacking
                ? offer.work()
                : (long) ((double) offer.work() * (double) lacking / (double) offer.freed());
        return PreemptionCost.of(rank, LongMath.saturatedAdd(work, part));
      }
      lacking -= offer.freed();
      work = LongMath.saturatedAdd(work, offer.work());
    }
    return null;
  }
}
