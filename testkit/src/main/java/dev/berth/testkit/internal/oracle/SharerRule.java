package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A pod is evicted for a gang only together with its sharers, and never moved. */
public final class SharerRule {
  private SharerRule() {}

  static void check(Eviction eviction) {
    Set<String> sharers = sharersOf(eviction);
    eviction.require(sharers.isEmpty() || !eviction.isAMove(), "moves a pod that has sharers");
    DispatchTrace trace = eviction.trace();
    for (Gang gang : sharers.isEmpty() ? List.<Gang>of() : trace.gangs().values()) {
      for (Placement pod : trace.live(gang, eviction.planEnd())) {
        eviction.require(
            !sharers.contains(pod.pod().name()), "leaves the sharer " + pod.pod().name());
      }
    }
  }

  /** The sharers of the pods that an eviction takes. */
  public static Set<String> sharersOf(Eviction eviction) {
    return eviction.victim().members().stream()
        .filter(member -> takes(eviction.action(), Set.of(member.pod().name())))
        .flatMap(member -> member.sharers().keySet().stream())
        .collect(Collectors.toSet());
  }

  /** Whether a chain of sharers leads to an eviction from one of its plan that passes a test. */
  static boolean goesWith(Eviction eviction, Predicate<Eviction> test) {
    List<Eviction> plan =
        eviction.plan().stream()
            .map(
                evict ->
                    new Eviction(eviction.trace(), evict, eviction.planStart(), eviction.planEnd()))
            .toList();
    List<Eviction> reached = new ArrayList<>(plan.stream().filter(test).toList());
    for (int i = 0; i < reached.size(); i++) {
      Set<String> sharers = sharersOf(reached.get(i));
      for (Eviction other : plan) {
        if (takes(other.action(), sharers) && !reached.contains(other)) {
          reached.add(other);
        }
      }
    }
    return reached.contains(eviction);
  }

  private static boolean takes(Action.Evict evict, Set<String> pods) {
    return evict.placements().stream().anyMatch(held -> pods.contains(held.pod().name()));
  }
}
