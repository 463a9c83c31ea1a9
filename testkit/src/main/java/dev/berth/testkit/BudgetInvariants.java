package dev.berth.testkit;

import static dev.berth.testkit.GangInvariants.require;

import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;

/** What must be true of disruption budgets, judged from the host's own count of each. */
final class BudgetInvariants {
  private BudgetInvariants() {}

  /**
   * Asserts that nobody evicts more of a budget's pods than are left of it, but an owner that takes
   * back what was borrowed. Those evictions use it up too.
   */
  static void assertKept(Host host, Turn turn) {
    for (DisruptionBudget budget : turn.budgets) {
      DisruptionBudget left = budget;
      String preemptor = "";
      int leftToPlan = 0;
      for (Action.Evict evict : turn.actions(Action.Evict.class)) {
        // A plan's victims go together, so their order among themselves means nothing.
        leftToPlan = evict.forGang().equals(preemptor) ? leftToPlan : left.allowed();
        preemptor = evict.forGang();
        if (!new Eviction(host, turn, evict).takesBackWhatWasBorrowed()) {
          leftToPlan -= selected(evict, budget);
          require(leftToPlan >= 0, () -> evict + " breaks " + budget + " in " + turn);
        }
        left = after(evict, left);
      }
    }
  }

  /** Returns what an eviction leaves of a budget. */
  static DisruptionBudget after(Action.Evict evict, DisruptionBudget budget) {
    return budget.withAllowed(Math.max(0, budget.allowed() - selected(evict, budget)));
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
