package dev.berth.gang.internal.state;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.rules.SelectorIndex;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.DisruptionBudget;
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
    return selecting(evicted).entrySet().stream()
        .allMatch(count -> count.getValue() <= count.getKey().allowed());
  }

  boolean selectsAny(Pod pod) {
    Map<DisruptionBudget, Integer> counts = new HashMap<>();
    count(pod, counts);
    return !counts.isEmpty();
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
      if (pod.isLive()) {
        count(pod.pod(), counts);
      }
    }
    return counts;
  }

  private void count(Pod pod, Map<DisruptionBudget, Integer> counts) {
    bySelector.forEachCandidate(
        pod.labels(),
        name -> {
          DisruptionBudget budget = requireNonNull(byName.get(name));
          if (pod.namespace().equals(budget.namespace()) && budget.pods().matches(pod.labels())) {
            counts.merge(budget, 1, Integer::sum);
          }
        });
  }

  public void spend(List<Allocation> evicted) {
    selecting(evicted)
        .forEach((budget, count) -> put(budget.withAllowed(Math.max(0, budget.allowed() - count))));
  }
}
