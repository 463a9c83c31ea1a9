package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import dev.berth.core.model.Selector;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DisruptionBudget;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetSpec;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetStatus;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Disruption budgets as the Eviction API reads them. It asks no budget about a pending pod, and
 * lets an unready one go if that is the budget's policy or enough others are healthy.
 */
public final class Budgets {
  private record Budget(String name, String namespace, Selector pods, PodDisruptionBudget source) {}

  private record Member(String podName, Map<String, String> labels, boolean pending) {}

  // All by namespace and the dispatcher's name.
  private final Table<String, String, Budget> budgets = HashBasedTable.create();
  private final Table<String, String, Member> unready = HashBasedTable.create();
  private final Table<String, String, Member> evicting = HashBasedTable.create();

  /** By name, the namespaces of those that the dispatcher has yet to be told of. */
  private final Map<String, String> changed = new TreeMap<>();

  public void put(PodDisruptionBudget source) {
    Budget budget = read(source);
    Budget before = budgets.put(budget.namespace, budget.name, budget);
    changed.put(budget.name, budget.namespace);
    if (before == null || !before.pods.equals(budget.pods)) {
      changedAllIn(budget.namespace);
    }
  }

  public void remove(PodDisruptionBudget source) {
    Budget budget = read(source);
    changedAllIn(budget.namespace);
    budgets.remove(budget.namespace, budget.name);
  }

  private void changedAllIn(String namespace) {
    budgets.row(namespace).keySet().forEach(name -> changed.put(name, namespace));
  }

  public void putPod(Pod pod) {
    PodStatus status = requireNonNullElseGet(pod.getStatus(), PodStatus::new);
    boolean ready =
        Fields.orEmpty(status.getConditions()).stream()
            .anyMatch(it -> "Ready".equals(it.getType()) && "True".equals(it.getStatus()));
    boolean live = "Pending".equals(status.getPhase()) || "Running".equals(status.getPhase());
    set(unready, pod, live && !ready && Fields.spec(pod).getNodeName() != null);
  }

  public void removePod(Pod pod) {
    evicting.remove(namespaceOf(pod), Names.ofPod(pod));
    set(unready, pod, false);
  }

  /** Charges a pod to its budget from the decision to evict it, before the status shows that. */
  public void evicting(Pod pod) {
    set(evicting, pod, true);
  }

  /** The eviction was taken, so the next status counts it. */
  public void evicted(Pod pod) {
    evicting.remove(namespaceOf(pod), Names.ofPod(pod));
  }

  public void notEvicted(Pod pod) {
    set(evicting, pod, false);
  }

  private void set(Table<String, String, Member> table, Pod pod, boolean present) {
    String namespace = namespaceOf(pod);
    Member now = present ? member(pod) : null;
    Member before =
        now == null
            ? table.remove(namespace, Names.ofPod(pod))
            : table.put(namespace, Names.ofPod(pod), now);
    if (!Objects.equals(before, now)) {
      Stream.of(before, now)
          .filter(Objects::nonNull)
          .flatMap(member -> selecting(namespace, member))
          .forEach(budget -> changed.put(budget.name, namespace));
    }
  }

  private Stream<Budget> selecting(String namespace, Member pod) {
    return budgets.row(namespace).values().stream().filter(it -> it.pods.matches(pod.labels));
  }

  /** Each has the name {@code namespace/name}. */
  public List<DisruptionBudget> all() {
    return budgets.values().stream().map(this::translate).toList();
  }

  /** Tells the dispatcher of the changes since the last call. Returns whether there were any. */
  public boolean flushTo(Dispatcher dispatcher) {
    boolean any = !changed.isEmpty();
    changed.forEach(
        (name, namespace) ->
            Optional.ofNullable(budgets.get(namespace, name))
                .map(this::translate)
                .ifPresentOrElse(dispatcher::putBudget, () -> dispatcher.removeBudget(name)));
    changed.clear();
    return any;
  }

  /** It allows nothing while its status is absent or out of date. */
  private DisruptionBudget translate(Budget budget) {
    PodDisruptionBudgetStatus status =
        requireNonNullElseGet(budget.source.getStatus(), PodDisruptionBudgetStatus::new);
    boolean stale =
        requireNonNullElse(status.getObservedGeneration(), 0L)
            < requireNonNullElse(Fields.metadata(budget.source).getGeneration(), 0L);
    Set<String> exempt = exempt(budget, status);
    Set<String> counted =
        requireNonNullElse(status.getDisruptedPods(), Map.<String, String>of()).keySet();
    long spent =
        evicting.row(budget.namespace).entrySet().stream()
            .filter(pod -> !exempt.contains(pod.getKey()))
            .map(Map.Entry::getValue)
            .filter(pod -> budget.pods.matches(pod.labels) && !counted.contains(pod.podName))
            .count();
    long allowed = stale ? 0 : requireNonNullElse(status.getDisruptionsAllowed(), 0) - spent;
    return DisruptionBudget.of(
            budget.name, budget.namespace, budget.pods, (int) Math.max(0, allowed))
        .withEnforced(true)
        .withExempt(exempt);
  }

  private Set<String> exempt(Budget budget, PodDisruptionBudgetStatus status) {
    int desired = requireNonNullElse(status.getDesiredHealthy(), 0);
    boolean letsUnreadyGo =
        "AlwaysAllow".equals(spec(budget.source).getUnhealthyPodEvictionPolicy())
            || (desired > 0 && requireNonNullElse(status.getCurrentHealthy(), 0) >= desired);
    Set<String> exempt = new TreeSet<>();
    unready
        .row(budget.namespace)
        .forEach(
            (name, pod) -> {
              if (budget.pods.matches(pod.labels)
                  && (pod.pending
                      || (letsUnreadyGo && selecting(budget.namespace, pod).count() == 1))) {
                exempt.add(name);
              }
            });
    return exempt;
  }

  private static Member member(Pod pod) {
    ObjectMeta metadata = Fields.metadata(pod);
    boolean pending = pod.getStatus() != null && "Pending".equals(pod.getStatus().getPhase());
    return new Member(
        nullToEmpty(metadata.getName()), Fields.orEmpty(metadata.getLabels()), pending);
  }

  private static String namespaceOf(HasMetadata object) {
    return Fields.namespace(Fields.metadata(object));
  }

  private static PodDisruptionBudgetSpec spec(PodDisruptionBudget source) {
    return requireNonNullElseGet(source.getSpec(), PodDisruptionBudgetSpec::new);
  }

  private static Budget read(PodDisruptionBudget source) {
    String namespace = namespaceOf(source);
    String name = Names.inNamespace(namespace, nullToEmpty(Fields.metadata(source).getName()));
    try {
      return new Budget(name, namespace, Selectors.of(spec(source).getSelector()), source);
    } catch (IllegalArgumentException e) {
      // The Eviction API passes over a budget whose selector is not valid.
      return new Budget(name, namespace, Selector.none(), source);
    }
  }
}
