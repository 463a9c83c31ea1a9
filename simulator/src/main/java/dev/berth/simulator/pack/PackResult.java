package dev.berth.simulator.pack;

import static java.util.stream.Collectors.averagingDouble;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/** What one run achieved, or the mean of several, in percent. Immutable. */
public final class PackResult {
  private final List<Double> allocated;
  private final Map<PodClass, Double> placed;

  PackResult(List<Double> allocated, Map<PodClass, Double> placed) {
    this.allocated = List.copyOf(allocated);
    this.placed = Map.copyOf(placed);
  }

  /**
   * Averages runs. A class counts in the runs in which such pods arrived.
   *
   * @throws IllegalArgumentException if there is none
   */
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
        IntStream.range(0, runs.get(0).allocated.size())
            .mapToObj(i -> runs.stream().collect(averagingDouble(run -> run.allocated.get(i))))
            .toList(),
        placed);
  }

  /** The part of all cards that is allocated when arrived demand equals them. */
  public double allocatedAt100() {
    return allocated.get(100);
  }

  /** The part of all cards that is allocated when arrived demand is 130% of them. */
  public double allocatedAt130() {
    return allocated.get(130);
  }

  /** The part of all cards that is allocated at each percent of arrived demand, from 0 to 130. */
  public List<Double> allocatedByDemand() {
    return allocated;
  }

  /** Placed over arrived pods of a class, at the end; empty if none arrived. */
  public OptionalDouble placed(PodClass pods) {
    Double percent = placed.get(pods);
    return percent == null ? OptionalDouble.empty() : OptionalDouble.of(percent);
  }
}
