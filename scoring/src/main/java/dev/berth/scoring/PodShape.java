package dev.berth.scoring;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Similar pods that claim cards, with their mean requests.
 *
 * @param podsByCpu how many of them a millicore serves; infinite if they ask for none
 * @param pods how many were seen
 */
record PodShape(GpuClaim claim, double podsByCpu, double podsByMemory, double pods) {
  /** A node takes time by the shape to value, but not for shapes that differ in models alone. */
  private static final int MAX_SIZES = 128;

  private static final int MAX_SHAPES = 512;
  private static final int COARSEST = 9;

  private record Bin(int cards, long share, int cardMemory, int cpu, int memory) {}

  static PodShape of(GpuClaim claim, double cpu, double memory, double pods) {
    return new PodShape(claim, 1 / cpu, 1 / memory, pods);
  }

  /**
   * Merges demands whose cpu and memory lie in the same half octaves. If that leaves too many, the
   * bins widen, and then take in shares of a card too.
   */
  static List<PodShape> summarize(Map<PodDemand, Integer> workload) {
    Map<Bin, Merged> bins = new LinkedHashMap<>();
    for (int level = 0; level <= COARSEST && (level == 0 || bins.size() > MAX_SIZES); level++) {
      bins.clear();
      for (Map.Entry<PodDemand, Integer> entry : workload.entrySet()) {
        PodDemand demand = entry.getKey();
        GpuClaim claim = demand.claim();
        if (claim != null) {
          bins.computeIfAbsent(bin(demand, claim, level), unused -> new Merged())
              .add(demand, claim, entry.getValue());
        }
      }
    }
    List<PodShape> shapes = new ArrayList<>();
    bins.forEach((bin, merged) -> merged.addShapes(bin.cards, shapes));
    shapes.sort(Comparator.comparingDouble(PodShape::pods).reversed());
    return shapes.subList(0, Math.min(MAX_SHAPES, shapes.size()));
  }

  private static Bin bin(PodDemand demand, GpuClaim claim, int level) {
    boolean exactShare = level < 2 || claim.isWhole();
    return new Bin(
        claim.count(),
        exactShare ? claim.share() : -step(claim.share(), level - 3),
        step(claim.memory(), level - 3),
        step(demand.cpu(), level),
        step(demand.memory(), level));
  }

  /** A step is half an octave wide at level 0, and doubles with each level. Zero has its own. */
  private static int step(long amount, int level) {
    int octave = Math.getExponent((double) amount);
    double position = octave + Math.scalb((double) amount, -octave) - 1;
    return amount == 0 ? 0 : 1 + (int) Math.scalb(position, 1 - level);
  }

  private static final class Merged {
    private final Map<Set<String>, Integer> byModels = new LinkedHashMap<>();
    private double pods;
    private double share;
    private double cardMemory;
    private double cpu;
    private double memory;

    /** Running means stay exact while the values are equal. */
    void add(PodDemand demand, GpuClaim claim, int count) {
      byModels.merge(claim.models(), count, Integer::sum);
      pods += count;
      double part = count / pods;
      share += part * (claim.share() - share);
      cardMemory += part * ((double) claim.memory() - cardMemory);
      cpu += part * ((double) demand.cpu() - cpu);
      memory += part * ((double) demand.memory() - memory);
    }

    void addShapes(int cards, List<PodShape> shapes) {
      long bytes = Math.min(Resources.MAX, Math.round(cardMemory));
      GpuClaim claim = GpuClaim.of(cards, (int) Math.round(share), bytes);
      byModels.forEach(
          (models, count) -> shapes.add(of(claim.withModels(models), cpu, memory, count)));
    }
  }
}
