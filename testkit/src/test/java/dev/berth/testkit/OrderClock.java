package dev.berth.testkit;

import dev.berth.core.model.Gpu;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobOrder;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.testkit.internal.oracle.Headcount;
import dev.berth.testkit.internal.oracle.Placements;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * The host's own bounds on what gangs have run, for evictions by the order. It must see every turn.
 */
final class OrderClock {
  private static final double FIRST_LEVEL = 600;

  /**
   * For each gang that has ever had a pod on a node: the most card-seconds that it can have had.
   */
  private final Map<String, Double> service = new HashMap<>();

  private final Map<String, Double> rates = new HashMap<>();
  private Instant last = Instant.EPOCH;

  void assertKept(DispatchTrace trace) {
    long seconds = Duration.between(last, trace.now()).toSeconds();
    service.keySet().retainAll(trace.gangs().keySet());
    service.replaceAll((gang, sum) -> sum + seconds * rates.getOrDefault(gang, 0.0));
    Eviction.allOf(trace).stream()
        .filter(eviction -> eviction.action().reason() == EvictionReason.ORDER)
        .forEach(this::check);
    last = trace.now();
    rates.clear();
    for (Gang gang : trace.gangs().values()) {
      double cards =
          trace.heldAfter(gang).stream()
              .filter(pod -> !Placements.isReserved(pod))
              .mapToDouble(pod -> Math.max(1, (double) pod.gpuCost() / Gpu.WHOLE))
              .sum();
      if (cards > 0) {
        rates.put(gang.name(), cards);
        service.putIfAbsent(gang.name(), 0.0);
      }
    }
  }

  private void check(Eviction eviction) {
    DispatchTrace trace = eviction.trace();
    Gang victim = eviction.victim();
    if (trace.order().equals(JobOrder.las())) {
      eviction.require(
          service.getOrDefault(victim.name(), 0.0) >= FIRST_LEVEL, "is on the first level");
      return;
    }
    Gang preemptor = trace.gang(eviction.action().forGang());
    eviction.require(preemptor.runtime().isPresent(), "is for a gang that states no run time");
    if (!service.containsKey(preemptor.name()) && victim.runtime().isPresent()) {
      Duration run =
          Duration.between(
              trace.startedAt(victim, eviction.planStart()).orElseThrow(), trace.now());
      // The run of a gang that is below its minimum has been lost.
      boolean runs = Headcount.of(trace, victim, eviction.planStart()).hasMinimum();
      Duration left = victim.runtime().get().minus(runs ? run : Duration.ZERO);
      eviction.require(
          left.compareTo(preemptor.runtime().orElseThrow()) > 0, "has no more time left");
    }
  }
}
