package dev.berth.scoring;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** {@link ShapePrices} as they apply to one kind of card, laid out to value a node quickly. */
final class PriceList {
  /** The penalty for a thousandth of a card that is expected to stay unused. */
  private static final double WASTE = 4;

  /** The penalty for usable room on a node with no cpu or memory left, for each thousandth. */
  private static final double STARVATION = 5;

  /** Claims rarer than this are not counted on to fill a leftover. */
  private static final double RARE = 0.02;

  /** Just enough to prefer the fuller of two cards that are otherwise worth the same. */
  private static final double TIGHTNESS = 1e-7;

  /**
   * A shape with its prices.
   *
   * @param any for each usable thousandth on a node where one such pod fits
   * @param each for each thousandth that such pods could fill there
   */
  record Item(PodShape shape, double any, double each) {
    Item times(double factor) {
      return new Item(shape, any * factor, each * factor);
    }

    Item plus(Item other) {
      return new Item(shape, any + other.any, each + other.each);
    }
  }

  private record Row(int size, int cards, double podsByCpu, double podsByMemory) {
    static final Comparator<Row> ORDER =
        Comparator.comparingInt(Row::size)
            .thenComparingInt(Row::cards)
            .thenComparingDouble(Row::podsByCpu)
            .thenComparingDouble(Row::podsByMemory);
  }

  private final Row[] rows;
  private final double[] any;
  private final double[] each;

  /** By the thousandths left on a card, how many of them later claims are expected to use. */
  private final double[] expectedUse;

  /** The thousandths of cards that the workload takes with a millicore, and with a byte. */
  private final double roomByCpu;

  private final double roomByMemory;

  /** The claims are those of all pods seen, and the cpu and memory what came with them. */
  PriceList(Gpu card, List<Item> items, Map<GpuClaim, Integer> claims, double cpu, double memory) {
    Map<Row, Item> merged = new TreeMap<>(Row.ORDER);
    for (Item item : items) {
      PodShape shape = item.shape;
      if (shape.claim().accepts(card)) {
        int size = shape.claim().costOn(card);
        int cards = shape.claim().count();
        merged.merge(
            new Row(size, cards, shape.podsByCpu(), shape.podsByMemory()), item, Item::plus);
      }
    }
    rows = merged.keySet().toArray(new Row[0]);
    any = merged.values().stream().mapToDouble(Item::any).toArray();
    each =
        merged.entrySet().stream()
            .mapToDouble(row -> row.getValue().each * row.getKey().size * row.getKey().cards)
            .toArray();
    double room = 0;
    for (Map.Entry<GpuClaim, Integer> claim : claims.entrySet()) {
      room += (double) claim.getValue() * claim.getKey().count() * claim.getKey().costOn(card);
    }
    roomByCpu = cpu * room == 0 ? Double.POSITIVE_INFINITY : room / cpu;
    roomByMemory = memory * room == 0 ? Double.POSITIVE_INFINITY : room / memory;
    expectedUse = expectedUse(card, claims);
  }

  /** A leftover takes the first claim that fits it, and what remains is a leftover again. */
  private static double[] expectedUse(Gpu card, Map<GpuClaim, Integer> claims) {
    int[] seen = new int[Gpu.WHOLE + 1];
    claims.forEach((claim, pods) -> seen[claim.costOn(card)] += claim.accepts(card) ? pods : 0);
    int[] sizes = IntStream.range(1, Gpu.WHOLE).filter(size -> seen[size] > 0).toArray();
    double doubt = RARE * IntStream.of(sizes).map(size -> seen[size]).sum();
    double[] use = new double[Gpu.WHOLE];
    for (int left = 1; left < Gpu.WHOLE; left++) {
      double used = 0;
      double fitting = 0;
      for (int i = 0; i < sizes.length && sizes[i] <= left; i++) {
        used += seen[sizes[i]] * (sizes[i] + use[left - sizes[i]]);
        fitting += seen[sizes[i]];
      }
      use[left] = fitting == 0 ? 0 : used / (fitting + doubt);
    }
    return use;
  }

  double worth(FreeGpuPool pool) {
    int room = pool.room();
    double usable = pool.idle * Gpu.WHOLE;
    double squares = usable * Gpu.WHOLE;
    for (int left : pool.leftovers) {
      usable += expectedUse[left];
      squares += left * left;
    }
    double served =
        Math.min(
            ((double) pool.cpu + 0.5) * roomByCpu, ((double) pool.memory + 0.5) * roomByMemory);
    double starved = usable > served ? (usable - served) * (usable - served) / usable : 0;
    return toShapes(pool, usable)
        - WASTE * (room - usable)
        - STARVATION * starved
        + TIGHTNESS * squares;
  }

  private double toShapes(FreeGpuPool pool, double usable) {
    double sum = 0;
    int slots = 0;
    for (int i = 0; i < rows.length; i++) {
      Row row = rows[i];
      if (i == 0 || row.size != rows[i - 1].size || row.cards != rows[i - 1].cards) {
        slots = pool.slots(row.size, row.cards);
      }
      double pods = slots == 0 ? 0 : pool.pods(slots, row.podsByCpu, row.podsByMemory);
      sum += pods > 0 ? any[i] * usable + each[i] * pods : 0;
    }
    return sum;
  }
}
