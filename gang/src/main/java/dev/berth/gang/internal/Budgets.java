package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.DisruptionBudget;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Disruption budgets, with what is left of each. */
final class Budgets {
  private final Map<String, DisruptionBudget> byName = new LinkedHashMap<>();

  void saveTo(Checkpoint saved) {
    saved.entries(byName);
  }

  boolean isEmpty() {
    return byName.isEmpty();
  }

  /** Returns whether anything changed. */
  boolean put(DisruptionBudget budget) {
    return !budget.equals(byName.put(budget.name(), budget));
  }

  boolean remove(String name) {
    return byName.remove(name) != null;
  }

  boolean allow(List<Allocation> evicted) {
    return isEmpty()
        || byName.values().stream()
            .allMatch(budget -> covered(budget, evicted) <= budget.allowed());
  }

  void spend(List<Allocation> evicted) {
    byName.replaceAll(
        (name, budget) ->
            budget.withAllowed(Math.max(0, budget.allowed() - covered(budget, evicted))));
  }

  private static int covered(DisruptionBudget budget, List<Allocation> allocations) {
    int count = 0;
    for (Allocation allocation : allocations) {
      Pod pod = allocation.pod();
      boolean selected =
          pod.namespace().equals(budget.namespace()) && budget.pods().matches(pod.labels());
      count += selected && Job.isLive(allocation.state()) ? 1 : 0;
    }
    return count;
  }
}
