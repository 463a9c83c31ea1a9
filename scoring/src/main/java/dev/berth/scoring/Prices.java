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
final class Prices {
  private static final int MAX_SAMPLE = 2048;
  private static final double GOLDEN_SECTION = 0.6180339887498949;

  /** No shape is more than this many times as scarce as free room in general. */
  private static final double MAX_SCARCITY = 200;

  /** The weight of each pod that a node could take, beside that of taking any. */
  private static final double EACH_POD = 0.3;

  /** The premium on shapes of several cards. */
  private static final double GUARD = 0.035;

  /** How many pods that need the largest node are supposed before any is seen. */
  private static final double UNSEEN_PODS = 0.5;

  /** The part of that node's cpu and memory that they ask for, since daemons hold some. */
  private static final double UNSEEN_SIZE = 0.9;

  private record Kind(String model, long memory) {
    /** Cards of one model report slightly different sizes, so the low bits are rounded up. */
    static Kind of(Gpu card) {
      long unit = Math.max(1, Long.highestOneBit(card.memory()) >> 6);
      long rounded = (card.memory() + unit - 1) / unit * unit;
      return new Kind(card.model(), Math.min(Resources.MAX, rounded));
    }

    Gpu card() {
      return Gpu.of(0, model).withMemory(memory);
    }
  }

  private record Lot(Stock stock, int nodes) {}

  private final List<PriceList.Item> items = new ArrayList<>();
  private final Map<GpuClaim, Integer> claims = new LinkedHashMap<>();
  private final Map<Kind, PriceList> lists = new HashMap<>();

  /** What the workload asks of the nodes that have cards. */
  private double cpu;

  private double memory;

  Prices(List<Demand> workload, List<NodeView> nodes) {
    Map<Demand, Integer> counts = new LinkedHashMap<>();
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
    List<Shape> shapes = new ArrayList<>(Shape.summarize(counts));
    sample.stream()
        .filter(node -> node.healthyGpus().size() > 1)
        .max(
            Comparator.<NodeView>comparingInt(node -> node.healthyGpus().size())
                .thenComparingLong(node -> node.allocatable(Resource.CPU))
                .thenComparingLong(node -> node.allocatable(Resource.MEMORY)))
        .ifPresent(largest -> shapes.add(filling(largest)));
    price(shapes, stocks(sample));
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

  /** Returns the part of all cpu that is on nodes with cards. So many cardless pods go there. */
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

  private static Shape filling(NodeView node) {
    return Shape.of(
        GpuClaim.whole(node.healthyGpus().size()),
        UNSEEN_SIZE * (double) node.allocatable(Resource.CPU),
        UNSEEN_SIZE * (double) node.allocatable(Resource.MEMORY),
        UNSEEN_PODS);
  }

  /** Counts the nodes that have each stock. */
  private static Map<Kind, List<Lot>> stocks(List<NodeView> nodes) {
    Map<Vacancy, Integer> counts = new LinkedHashMap<>();
    nodes.forEach(node -> counts.merge(Vacancy.of(node), 1, Integer::sum));
    Map<Kind, List<Lot>> stocks = new LinkedHashMap<>();
    counts.forEach(
        (vacancy, count) -> {
          for (int i = 0; i < vacancy.stocks(); i++) {
            Stock stock = vacancy.stock(i);
            stocks
                .computeIfAbsent(Kind.of(stock.card), unused -> new ArrayList<>())
                .add(new Lot(stock, count));
          }
        });
    return stocks;
  }

  private void price(List<Shape> shapes, Map<Kind, List<Lot>> stocks) {
    double room = 0;
    double[] supply = new double[shapes.size()];
    for (Map.Entry<Kind, List<Lot>> kind : stocks.entrySet()) {
      Gpu card = kind.getKey().card();
      for (Lot lot : kind.getValue()) {
        room += (double) lot.stock.room() * lot.nodes;
      }
      for (int i = 0; i < supply.length; i++) {
        supply[i] += supply(shapes.get(i), card, kind.getValue());
      }
    }
    double pods = shapes.stream().mapToDouble(Shape::pods).sum();
    double large = shapes.stream().filter(Prices::isLarge).mapToDouble(Shape::pods).sum() / pods;
    double total = 0;
    for (int i = 0; i < supply.length; i++) {
      Shape shape = shapes.get(i);
      double scarcity = (Gpu.WHOLE + room) / (Gpu.WHOLE + supply[i] + room / MAX_SCARCITY);
      double price = shape.pods() / pods * scarcity * scarcity;
      double guard =
          isLarge(shape) ? GUARD * scarcity * shape.claim().count() / Math.sqrt(large) : 1;
      items.add(new PriceList.Item(shape, price * guard, price * EACH_POD));
      total += supply[i] > 0 ? price * guard : 0;
    }
    double scale = 1 / Math.sqrt(Math.max(1, total));
    items.replaceAll(item -> item.times(scale));
  }

  private static boolean isLarge(Shape shape) {
    return shape.claim().count() > 1;
  }

  /** Returns the thousandths that pods of this shape alone could fill. */
  private static double supply(Shape shape, Gpu card, List<Lot> lots) {
    if (!shape.claim().accepts(card)) {
      return 0;
    }
    int size = shape.claim().costOn(card);
    int cards = shape.claim().count();
    double pods = 0;
    for (Lot lot : lots) {
      Stock stock = lot.stock;
      int seats = stock.seats(size, cards);
      pods += lot.nodes * stock.pods(seats, shape.podsByCpu(), shape.podsByMemory());
    }
    return pods * size * cards;
  }

  /** Returns what the node's free room is worth, roughly in thousandths of a card. */
  double worth(Vacancy node) {
    double sum = 0;
    for (int i = 0; i < node.stocks(); i++) {
      Stock stock = node.stock(i);
      sum += lists.computeIfAbsent(Kind.of(stock.card), this::list).worth(stock);
    }
    return sum;
  }

  private PriceList list(Kind kind) {
    return new PriceList(kind.card(), items, claims, cpu, memory);
  }
}
