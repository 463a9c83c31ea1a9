package dev.berth.scoring;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;
import java.util.List;

/*
 * Puts a pod where it takes least from what the node is worth to the pods to come, which are
 * expected to be like the latest ones.
 * Pricing. Now and then (RecentPods) the latest pods are merged into shapes (PodShape), and each
 * gets a price (ShapePrices): its frequency times the square of its scarcity, which is the
 * cluster's free room over the room that this shape alone could fill. So room that only a few nodes
 * offer, be it a model, cpu beside a card or eight idle cards, becomes costly before it runs out.
 * Shapes of several cards pay a premium, since one small pod spoils a node for them. It rises with
 * their scarcity, and falls as they become common enough that their price suffices. Half a pod that
 * fills the largest node is always assumed, or that node would be gone before the first real one
 * came.
 *
 * Worth (PriceList). A node's usable room is its idle cards, plus the part of each leftover that
 * the claims seen so far would fill. Its worth is
 *   + for each shape that fits, the price times the usable room, as in FGD;
 *   + a smaller amount for each pod of that shape that would fit, in fractions of a pod, which
 *     gives cpu and memory a price before they run out;
 *   - a penalty for the room that is not usable;
 *   - a penalty for usable room beyond what the cpu and memory would serve at the workload's mix.
 *
 * Points. The cost is the fall in worth, and near ties go to the fuller node. It maps onto 0 to 100
 * by a curve that never flattens: 50 is free, and 25 costs as much as the pod's own cards.
 *
 * Between two updates of the prices the points depend on the node and the pod's requests alone, so
 * the search caches them. The constants were tuned on the packing experiment; see docs/packing.md.
 */
final class BerthScore implements Score {
  /** What settles near ties: the cost of each free card, and the most that free cpu can cost. */
  private static final double CARD_TIE = 0.375;

  private static final double CPU_TIE = 0.25;

  /** With this many millicores free, half of that is due. */
  private static final double TYPICAL_CPU = 32_000;

  private final RecentPods recent = new RecentPods();
  private NodeValueCache values =
      new NodeValueCache(new ShapePrices(List.of(), List.of())::worth, 0);

  @Override
  public String name() {
    return "berth";
  }

  @Override
  public boolean onSubmit(Pod pod, ClusterView cluster) {
    if (!recent.add(pod)) {
      return false;
    }
    List<NodeView> nodes = cluster.nodes();
    ShapePrices prices = new ShapePrices(recent.startPeriod(nodes.size()), nodes);
    values = new NodeValueCache(prices::worth, nodes.size());
    return true;
  }

  @Override
  public boolean ratesFill() {
    return true;
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    double scale = (double) Math.max(Gpu.WHOLE, pod.requests().get(Resource.GPU));
    return new ChangeScore(pod, values) {
      @Override
      double points(double fall, FreeCapacity before) {
        double cpu = (double) before.cpu;
        double cost =
            fall + CARD_TIE * before.totalRoom() / Gpu.WHOLE + CPU_TIE * cpu / (cpu + TYPICAL_CPU);
        return 50 - 50 * cost / (scale + Math.abs(cost));
      }
    };
  }
}
