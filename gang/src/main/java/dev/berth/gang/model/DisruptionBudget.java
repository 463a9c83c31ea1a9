package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Selector;
import org.immutables.value.Value;

/**
 * Limits evictions among the selected pods of a namespace. Each evicted pod uses up one of {@link
 * #allowed}; put the budget again as the pods recover. A cell's owner is not bound by it.
 */
@Value.Immutable
public abstract class DisruptionBudget {
  DisruptionBudget() {}

  /**
   * Returns a budget.
   *
   * @throws IllegalArgumentException if {@code allowed} is negative
   */
  public static DisruptionBudget of(String name, String namespace, Selector pods, int allowed) {
    return ImmutableDisruptionBudget.builder()
        .name(name)
        .namespace(namespace)
        .pods(pods)
        .allowed(allowed)
        .build();
  }

  /** Unique within a dispatcher, across namespaces. */
  public abstract String name();

  public abstract String namespace();

  /** Selects by the pods' labels. */
  public abstract Selector pods();

  /** How many more pods may be evicted. */
  public abstract int allowed();

  public DisruptionBudget withAllowed(int allowed) {
    return ((ImmutableDisruptionBudget) this).copyWithAllowed(allowed);
  }

  @Value.Check
  void check() {
    checkArgument(
        allowed() >= 0, "budget \"%s\": allowed is %s; use zero or more", name(), allowed());
  }
}
