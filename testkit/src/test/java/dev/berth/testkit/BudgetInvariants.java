package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import dev.berth.testkit.internal.oracle.Eviction;

/** What must be true of disruption budgets, judged from the host's own count of each. */
final class BudgetInvariants {
  private BudgetInvariants() {}

  /**
   * Asserts that each plan keeps to what earlier ones left of a budget, and returns what is left.
   * An owner's evictions are not bound by it, but use it up.
   */
  static DisruptionBudget assertKept(DispatchTrace trace, DisruptionBudget budget) {
    int left = budget.allowed();
    int leftToPlan = left;
    int plan = -1;
    for (Eviction eviction : Eviction.allOf(trace)) {
      int selected = selected(eviction.action(), budget);
      leftToPlan = eviction.planStart() == plan ? leftToPlan : left;
      leftToPlan -= eviction.isByAnOwner() ? 0 : selected;
      assertThat(leftToPlan).as("%s breaks %s", eviction.action(), budget).isNotNegative();
      plan = eviction.planStart();
      left = Math.max(0, left - selected);
    }
    return budget.withAllowed(left);
  }

  /** Returns how many of an eviction's pods a budget selects. */
  static int selected(Action.Evict evict, DisruptionBudget budget) {
    return (int)
        evict.placements().stream()
            .map(Placement::pod)
            .filter(pod -> pod.namespace().equals(budget.namespace()))
            .filter(pod -> budget.pods().matches(pod.labels()))
            .count();
  }
}
