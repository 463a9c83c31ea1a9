package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.berth.core.model.Selector;
import dev.berth.gang.model.DisruptionBudget;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetStatus;

/** Translates disruption budgets. */
public final class Budgets {
  private Budgets() {}

  /**
   * Returns the budget under the name {@code namespace/name}. It allows nothing while its status is
   * absent or out of date, since the Eviction API then refuses too.
   */
  public static DisruptionBudget translate(PodDisruptionBudget source) {
    ObjectMeta metadata = Fields.metadata(source);
    PodDisruptionBudgetStatus status =
        requireNonNullElseGet(source.getStatus(), PodDisruptionBudgetStatus::new);
    boolean stale =
        requireNonNullElse(status.getObservedGeneration(), 0L)
            < requireNonNullElse(metadata.getGeneration(), 0L);
    int allowed = stale ? 0 : Math.max(0, requireNonNullElse(status.getDisruptionsAllowed(), 0));
    String namespace = Fields.namespace(metadata);
    return DisruptionBudget.of(
        Names.inNamespace(namespace, nullToEmpty(metadata.getName())),
        namespace,
        pods(source),
        allowed);
  }

  /** The Eviction API passes over a budget whose selector is not valid. */
  private static Selector pods(PodDisruptionBudget source) {
    try {
      return source.getSpec() == null
          ? Selector.none()
          : Selectors.of(source.getSpec().getSelector());
    } catch (IllegalArgumentException e) {
      return Selector.none();
    }
  }
}
