package dev.berth.gang.internal.state;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.model.DisruptionBudget;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Disruption budgets, with what is left of each. */
public final class DisruptionBudgets {
  private final UndoableMap<String, DisruptionBudget> byName;

  DisruptionBudgets(Ledger ledger) {
    byName = new UndoableMap<>(ledger);
  }

  public boolean isEmpty() {
    return byName.size() == 0;
  }

  /** Returns whether anything changed. */
  public boolean put(DisruptionBudget budget) {
    boolean changes = !budget.equals(byName.get(budget.name()));
    if (changes) {
      byName.put(budget.name(), budget);
    }
    return changes;
  }

  public boolean remove(String name) {
    return byName.remove(name) != null;
  }

  public boolean allow(List<Allocation> evicted) {
    return isEmpty()
        || byName.values().stream()
            .allMatch(budget -> covered(budget, evicted) <= budget.allowed());
  }

  /** Calls back with each budget that selects any of some pods, and how many. */
  public void forEachSelecting(List<Allocation> pods, ObjIntConsumer<DisruptionBudget> action) {
    for (DisruptionBudget budget : byName.values()) {
      int count = covered(budget, pods);
      if (count > 0) {
        action.accept(budget, count);
      }
    }
  }

  public void spend(List<Allocation> evicted) {
    for (DisruptionBudget budget : List.copyOf(byName.values())) {
      put(budget.withAllowed(Math.max(0, budget.allowed() - covered(budget, evicted))));
    }
  }

  private static int covered(DisruptionBudget budget, List<Allocation> allocations) {
    int count = 0;
    for (Allocation allocation : allocations) {
      Pod pod = allocation.pod();
      boolean selected =
          pod.namespace().equals(budget.namespace()) && budget.pods().matches(pod.labels());
      count += selected && allocation.isLive() ? 1 : 0;
    }
    return count;
  }
}
