package dev.berth.scoring;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.NodeView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The prices of {@link BerthScore} for one workload and one state of the cluster. */
final class ShapePrices {
  private static final int MAX_SAMPLE = 2048;
  private static final double GOLDEN_SECTION = 0.6180339887498949;

  /** No shape is more than this many times as scarce as free room in general. */
  private static final double MAX_SCARCITY = 200;

  /** The weight of each pod that a node could take, beside that of taking any. */
  private static final double EACH_POD = 0.3;

  /** The premium on shapes of several cards. */
  private static final double PREMIUM = 0.035;

  /** How many pods that need the largest node are assumed before any is seen. */
  private static final double UNSEEN_PODS = 0.5;

  /** The part of that node's cpu and memory that they ask for, since daemons hold some. */
  private static final double UNSEEN_SIZE = 0.9;

  private record CardType(String model, long memory) {
    /** Cards of one model report slightly different sizes, so the low bits are rounded up. */
    static CardType of(Gpu card) {
      long unit = Math.max(1, Long.highestOneBit(card.memory()) >> 6);
      long rounded = (card.memory() + unit - 1) / unit * unit;
      return new CardType(card.model(), Math.min(Resources.MAX, rounded));
    }

    Gpu card() {
      return Gpu.of(0, model).withMemory(memory);
    }
  }

  private record PoolCount(FreeGpuPool pool, int nodes) {}

  private final List<PriceList.Item> items = new ArrayList<>();
  private final Map<GpuClaim, Integer> claims = new LinkedHashMap<>();
  private final Map<CardType, PriceList> lists = new HashMap<>();

  /** What the workload asks of the nodes that have cards. */
  private double cpu;

  private double memory;

  ShapePrices(List<PodDemand> workload, List<NodeView> nodes) {
    Map<PodDemand, Integer> counts = new LinkedHashMap<>();
    workload.forEach(demand -> counts.merge(demand, 1, Integer::sum));
    List<NodeView> sample = sample(nodes);
    double besideCards = cpuBesideCards(sample);
    counts.forEach(
        (demand, pods) -> {
          double here = demand.claim() == null ? besideCards * pods : pods;
          cpu += here * (double) demand.cpu();
          memory += here * (double) demand.memory();
          if (demand.claim() != null) {
            claims.merge(demand.claim(), pods, Integer::sum);
          }
        });
    List<PodShape> shapes = new ArrayList<>(PodShape.summarize(counts));
    sample.stream()
        .filter(node -> node.healthyGpus().size() > 1)
        .max(
            Comparator.<NodeView>comparingInt(node -> node.healthyGpus().size())
                .thenComparingLong(node -> node.allocatable(Resource.CPU))
                .thenComparingLong(node -> node.allocatable(Resource.MEMORY)))
        .ifPresent(largest -> shapes.add(filling(largest)));
    price(shapes, pools(sample));
  }

  /** Steps of the golden section cover the list evenly, whatever pattern its nodes repeat in. */
  private static List<NodeView> sample(List<NodeView> nodes) {
    List<NodeView> sample = new ArrayList<>();
    int size = nodes.size();
    for (int i = 0; i < Math.min(size, MAX_SAMPLE); i++) {
      NodeView node = nodes.get(size <= MAX_SAMPLE ? i : (int) (i * GOLDEN_SECTION % 1 * size));
      if (node.node().ready() && !node.node().cordoned()) {
        sample.add(node);
      }
    }
    return sample;
  }

  /** Returns the part of all cpu that is on nodes with cards. Pods without cards follow it. */
  private static double cpuBesideCards(List<NodeView> nodes) {
    double all = 0;
    double beside = 0;
    for (NodeView node : nodes) {
      double cores = (double) node.allocatable(Resource.CPU);
      all += cores;
      beside += node.healthyGpus().isEmpty() ? 0 : cores;
    }
    return all == 0 ? 0 : beside / all;
  }

  private static PodShape filling(NodeView node) {
    return PodShape.of(
        GpuClaim.whole(node.healthyGpus().size()),
        UNSEEN_SIZE * (double) node.allocatable(Resource.CPU),
        UNSEEN_SIZE * (double) node.allocatable(Resource.MEMORY),
        UNSEEN_PODS);
  }

  /** Counts the nodes that have each pool. */
  private static Map<CardType, List<PoolCount>> pools(List<NodeView> nodes) {
    Map<FreeCapacity, Integer> counts = new LinkedHashMap<>();
    nodes.forEach(node -> counts.merge(FreeCapacity.of(node), 1, Integer::sum));
    Map<CardType, List<PoolCount>> pools = new LinkedHashMap<>();
    counts.forEach(
        (free, count) -> {
          for (int i = 0; i < free.pools(); i++) {
            FreeGpuPool pool = free.pool(i);
            pools
                .computeIfAbsent(CardType.of(pool.card), unused -> new ArrayList<>())
                .add(new PoolCount(pool, count));
          }
        });
    return pools;
  }

  private void price(List<PodShape> shapes, Map<CardType, List<PoolCount>> pools) {
    double room = 0;
    double[] supply = new double[shapes.size()];
    for (Map.Entry<CardType, List<PoolCount>> kind : pools.entrySet()) {
      Gpu card = kind.getKey().card();
      for (PoolCount entry : kind.getValue()) {
        room += (double) entry.pool.room() * entry.nodes;
      }
      for (int i = 0; i < supply.length; i++) {
        supply[i] += supply(shapes.get(i), card, kind.getValue());
      }
    }
    double pods = shapes.stream().mapToDouble(PodShape::pods).sum();
    double large =
        shapes.stream().filter(ShapePrices::isLarge).mapToDouble(PodShape::pods).sum() / pods;
    double total = 0;
    for (int i = 0; i < supply.length; i++) {
      PodShape shape = shapes.get(i);
      double scarcity = (Gpu.WHOLE + room) / (Gpu.WHOLE + supply[i] + room / MAX_SCARCITY);
      double price = shape.pods() / pods * scarcity * scarcity;
      double premium =
          isLarge(shape) ? PREMIUM * scarcity * shape.claim().count() / Math.sqrt(large) : 1;
      items.add(new PriceList.Item(shape, price * premium, price * EACH_POD));
      total += supply[i] > 0 ? price * premium : 0;
    }
    double scale = 1 / Math.sqrt(Math.max(1, total));
    items.replaceAll(item -> item.times(scale));
  }

  private static boolean isLarge(PodShape shape) {
    return shape.claim().count() > 1;
  }

  /** Returns the thousandths that pods of this shape alone could fill. */
  private static double supply(PodShape shape, Gpu card, List<PoolCount> entries) {
    if (!shape.claim().accepts(card)) {
      return 0;
    }
    int size = shape.claim().costOn(card);
    int cards = shape.claim().count();
    double pods = 0;
    for (PoolCount entry : entries) {
      FreeGpuPool pool = entry.pool;
      int slots = pool.slots(size, cards);
      pods += entry.nodes * pool.pods(slots, shape.podsByCpu(), shape.podsByMemory());
    }
    return pods * size * cards;
  }

  /** Returns what the node's free room is worth, roughly in thousandths of a card. */
  double worth(FreeCapacity node) {
    double sum = 0;
    for (int i = 0; i < node.pools(); i++) {
      FreeGpuPool pool = node.pool(i);
      sum += lists.computeIfAbsent(CardType.of(pool.card), this::list).worth(pool);
    }
    return sum;
  }

  private PriceList list(CardType kind) {
    return new PriceList(kind.card(), items, claims, cpu, memory);
  }
}
