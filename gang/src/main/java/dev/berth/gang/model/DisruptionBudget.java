package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableSet;
import dev.berth.core.internal.text.Arguments;
import dev.berth.core.model.Selector;
import java.util.Collection;
import java.util.Set;
import org.immutables.value.Value;

/**
 * Limits evictions among the selected pods of a namespace. Each evicted pod uses up one of {@link
 * #allowed}; put the budget again as the pods recover. A cell's owner is not bound by it, unless it
 * is {@link #enforced}.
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

  /**
   * Whether the host refuses evictions past it, as Kubernetes' Eviction API does. It then binds a
   * cell's owner too, counts no pod whose start is not confirmed, and a pod that two such budgets
   * count cannot be evicted at all. False by default.
   */
  @Value.Default
  public boolean enforced() {
    return false;
  }

  /** The names of selected pods that it does not count, such as those that are not ready. */
  @Value.Default
  public Set<String> exempt() {
    return Set.of();
  }

  public DisruptionBudget withEnforced(boolean enforced) {
    return ((ImmutableDisruptionBudget) this).copyWithEnforced(enforced);
  }

  public DisruptionBudget withExempt(Collection<String> pods) {
    return ((ImmutableDisruptionBudget) this)
        .copyWithExempt(ImmutableSet.copyOf(Arguments.checkedList(pods, "pods")));
  }

  public DisruptionBudget withAllowed(int allowed) {
    return ((ImmutableDisruptionBudget) this).copyWithAllowed(allowed);
  }

  @Value.Check
  void check() {
    checkArgument(
        allowed() >= 0, "budget \"%s\": allowed is %s; use zero or more", name(), allowed());
  }
}
