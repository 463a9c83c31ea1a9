package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Selector;

/**
 * Limits evictions among the selected pods of a namespace. Each eviction uses up one of {@code
 * allowed}; put the budget again as the pods recover. A cell's owner is not bound by it.
 */
public record DisruptionBudget(String name, String namespace, Selector pods, int allowed) {
  public DisruptionBudget {
    checkArgument(allowed >= 0, "budget \"%s\": allowed is %s; use zero or more", name, allowed);
  }
}
