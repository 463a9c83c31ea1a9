package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import dev.berth.testkit.internal.oracle.Eviction;
import java.util.List;

/** What must be true of disruption budgets, judged from the host's own count of each. */
final class BudgetInvariants {
  private BudgetInvariants() {}

  /**
   * Asserts that each plan keeps to what earlier ones left of a budget, and returns what is left.
   * An owner's evictions use it up, but are bound by it only if it is enforced.
   */
  static DisruptionBudget assertKept(DispatchTrace trace, DisruptionBudget budget) {
    int left = budget.allowed();
    int leftToPlan = left;
    int plan = -1;
    for (Eviction eviction : Eviction.allOf(trace)) {
      int selected = counted(eviction, budget).size();
      leftToPlan = eviction.planStart() == plan ? leftToPlan : left;
      leftToPlan -= eviction.isByAnOwner() && !budget.enforced() ? 0 : selected;
      assertThat(leftToPlan).as("%s breaks %s", eviction.action(), budget).isNotNegative();
      plan = eviction.planStart();
      left = Math.max(0, left - selected);
    }
    return budget.withAllowed(left);
  }

  /** Asserts that no victim is counted by two enforced budgets. */
  static void assertNoneCountedTwice(DispatchTrace trace, List<DisruptionBudget> budgets) {
    for (Eviction eviction : Eviction.allOf(trace)) {
      assertThat(
              budgets.stream()
                  .filter(DisruptionBudget::enforced)
                  .flatMap(budget -> counted(eviction, budget).stream()))
          .as("pods of %s that enforced budgets count", eviction.action())
          .doesNotHaveDuplicates();
    }
  }

  /** Returns those of an eviction's pods that a budget counts. */
  static List<String> counted(Eviction eviction, DisruptionBudget budget) {
    return eviction.action().placements().stream()
        .map(Placement::pod)
        .filter(pod -> selects(budget, pod))
        .map(Pod::name)
        .filter(pod -> !budget.exempt().contains(pod))
        .filter(pod -> !budget.enforced() || wasConfirmed(pod, eviction.trace()))
        .toList();
  }

  private static boolean wasConfirmed(String pod, DispatchTrace trace) {
    return trace
        .before()
        .placement(pod)
        .filter(it -> it.state() == Placement.State.RUNNING)
        .isPresent();
  }

  static boolean selects(DisruptionBudget budget, Pod pod) {
    return pod.namespace().equals(budget.namespace()) && budget.pods().matches(pod.labels());
  }
}
