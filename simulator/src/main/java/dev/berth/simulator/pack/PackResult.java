package dev.berth.simulator.pack;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/** What one run achieved, or the mean of several, in percent. Immutable. */
public final class PackResult {
  private final double allocatedAt100;
  private final double allocatedAt130;
  private final Map<PodClass, Double> placed;

  PackResult(double allocatedAt100, double allocatedAt130, Map<PodClass, Double> placed) {
    this.allocatedAt100 = allocatedAt100;
    this.allocatedAt130 = allocatedAt130;
    this.placed = Map.copyOf(placed);
  }

  /** Averages at least one run. A class counts in the runs in which such pods arrived. */
  public static PackResult mean(List<PackResult> runs) {
    if (runs.isEmpty()) {
      throw new IllegalArgumentException("there are no runs to average; give at least one");
    }
    Map<PodClass, Double> placed = new EnumMap<>(PodClass.class);
    for (PodClass pods : PodClass.values()) {
      runs.stream()
          .flatMapToDouble(run -> run.placed(pods).stream())
          .average()
          .ifPresent(mean -> placed.put(pods, mean));
    }
    return new PackResult(
        runs.stream().mapToDouble(PackResult::allocatedAt100).average().orElseThrow(),
        runs.stream().mapToDouble(PackResult::allocatedAt130).average().orElseThrow(),
        placed);
  }

  /** The part of all cards that is allocated when arrived demand equals them. */
  public double allocatedAt100() {
    return allocatedAt100;
  }

  /** The part of all cards that is allocated when arrived demand is 130% of them. */
  public double allocatedAt130() {
    return allocatedAt130;
  }

  /** Placed over arrived pods of a class, at the end; empty if none arrived. */
  public OptionalDouble placed(PodClass pods) {
    Double percent = placed.get(pods);
    return percent == null ? OptionalDouble.empty() : OptionalDouble.of(percent);
  }
}
