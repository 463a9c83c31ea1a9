package dev.berth.gang.internal.state;

import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.rules.SelectorIndex;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.DisruptionBudget;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Disruption budgets, with what is left of each. */
public final class DisruptionBudgets {
  private final Ledger ledger;
  private final Map<String, DisruptionBudget> byName = new HashMap<>();
  private final SelectorIndex<String> bySelector = new SelectorIndex<>();

  DisruptionBudgets(Ledger ledger) {
    this.ledger = ledger;
  }

  public boolean isEmpty() {
    return byName.isEmpty();
  }

  /** Returns whether some eviction may now be allowed that was not. */
  public boolean put(DisruptionBudget budget) {
    DisruptionBudget before = change(budget.name(), budget);
    return before != null
        && (before.allowed() < budget.allowed()
            || !before.withAllowed(budget.allowed()).equals(budget));
  }

  public boolean remove(String name) {
    return change(name, null) != null;
  }

  private @Nullable DisruptionBudget change(String name, @Nullable DisruptionBudget next) {
    DisruptionBudget before = byName.get(name);
    ledger.onRollback(() -> assign(name, before));
    assign(name, next);
    return before;
  }

  private void assign(String name, @Nullable DisruptionBudget next) {
    DisruptionBudget before = next == null ? byName.remove(name) : byName.put(name, next);
    if (before != null) {
      bySelector.remove(before.pods(), name);
    }
    if (next != null) {
      bySelector.add(next.pods(), name);
    }
  }

  public boolean allow(List<Allocation> evicted) {
    return overlapOn(evicted) == null
        && selecting(evicted).entrySet().stream()
            .allMatch(count -> count.getValue() <= count.getKey().allowed());
  }

  boolean selectsAny(Pod pod) {
    return !selecting(pod).isEmpty();
  }

  /** Returns why one of these pods cannot be evicted however much its budgets allow, or null. */
  public @Nullable Reason overlapOn(List<Allocation> pods) {
    for (Allocation pod : byName.size() < 2 ? List.<Allocation>of() : pods) {
      List<String> names =
          counting(pod).stream()
              .filter(DisruptionBudget::enforced)
              .map(DisruptionBudget::name)
              .sorted()
              .toList();
      if (names.size() > 1) {
        return Reason.of(
            ReasonCode.DISRUPTION_BUDGET,
            names.get(0),
            "budgets \"%s\" and \"%s\" both select %s, so it cannot be evicted"
                .formatted(names.get(0), names.get(1), pod.name()));
      }
    }
    return null;
  }

  /**
   * Returns how many of the live ones of some pods each budget selects, in the order of their
   * names.
   */
  public Map<DisruptionBudget, Integer> selecting(List<Allocation> pods) {
    if (isEmpty()) {
      return Map.of();
    }
    Map<DisruptionBudget, Integer> counts =
        new TreeMap<>(Comparator.comparing(DisruptionBudget::name));
    for (Allocation pod : pods) {
      counting(pod).forEach(budget -> counts.merge(budget, 1, Integer::sum));
    }
    return counts;
  }

  private List<DisruptionBudget> counting(Allocation pod) {
    List<DisruptionBudget> budgets = selecting(pod.pod());
    budgets.removeIf(
        budget ->
            !pod.isLive()
                || budget.exempt().contains(pod.name())
                || (budget.enforced() && pod.state() == Placement.State.STARTING));
    return budgets;
  }

  private List<DisruptionBudget> selecting(Pod pod) {
    List<DisruptionBudget> found = new ArrayList<>(0);
    bySelector.forEachCandidate(
        pod.labels(),
        name -> {
          DisruptionBudget budget = requireNonNull(byName.get(name));
          if (pod.namespace().equals(budget.namespace()) && budget.pods().matches(pod.labels())) {
            found.add(budget);
          }
        });
    return found;
  }

  public void spend(List<Allocation> evicted) {
    selecting(evicted)
        .forEach((budget, count) -> put(budget.withAllowed(Math.max(0, budget.allowed() - count))));
  }
}
