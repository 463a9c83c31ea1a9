package dev.berth.simulator.pack;

import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Profile;
import dev.berth.scoring.Scores;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A way to place pods in a {@link PackExperiment}. */
@FunctionalInterface
public interface PackStrategy {
  /**
   * Returns the profile for one run. Plugins that learn must be new each time.
   *
   * @param workload the pods that arrivals are drawn from, for a strategy that is told beforehand
   */
  Profile profile(List<Pod> workload);

  /** The names of the stock strategies. Later releases may add more. */
  static List<String> names() {
    return List.copyOf(stock().keySet());
  }

  /**
   * Returns a stock strategy.
   *
   * @throws IllegalArgumentException if the name is not one of {@link #names}
   */
  static PackStrategy named(String name) {
    PackStrategy strategy = stock().get(name);
    if (strategy == null) {
      throw new IllegalArgumentException(
          "strategy \"%s\" is not known; use one of %s"
              .formatted(name, String.join(", ", names())));
    }
    return strategy;
  }

  private static Map<String, PackStrategy> stock() {
    Map<String, PackStrategy> stock = new LinkedHashMap<>();
    stock.put("best-fit", workload -> Profile.empty().plus(Scores.bestFit(), 1));
    stock.put("default", workload -> Scores.defaultProfile());
    stock.put("fgd", workload -> Profile.empty().plus(Scores.fgd(workload), 1));
    stock.put("berth", workload -> Profile.empty().plus(Scores.berth(), 1));
    // By cpu and memory alone, and in whole points, pods of only cards would tie on every node.
    Map<String, Integer> everything = Map.of("cpu", 1, "memory", 1, "gpu", 1);
    stock.put(
        "spread",
        workload -> Profile.empty().plus(Scores.leastAllocated(everything).unrounded(), 1));
    return stock;
  }
}
