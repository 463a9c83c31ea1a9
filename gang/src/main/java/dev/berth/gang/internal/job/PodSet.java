package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Spread;
import dev.berth.core.plugin.PluginException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Members of a job that are interchangeable. */
public record PodSet(List<Task> tasks, NodeFit fit) {
  /** Fewer unlike members than this are cheap to search as they are. */
  private static final int FEW = 6;

  /** Returns the pod sets of some members, in the order of their first members. */
  static List<PodSet> of(List<Task> tasks, Engine engine) {
    if (tasks.size() == 1) {
      return List.of(new PodSet(List.of(tasks.get(0)), new NodeFit(tasks.get(0).pod())));
    }
    if (Iterables.any(tasks, task -> hasRulesBetweenPods(task.pod()))) {
      return byLabels(tasks);
    }
    if (engine.labelsCannotMatter()) {
      return groupBy(tasks, Task::unlabelled);
    }
    Map<Task, Object> keys = new HashMap<>();
    for (Task task : tasks) {
      Object key = filtersKey(task.pod(), engine);
      if (key == null) {
        return byLabels(tasks);
      }
      keys.put(task, List.of(task.unlabelled(), key));
    }
    return groupBy(tasks, task -> requireNonNull(keys.get(task)));
  }

  static boolean hasRulesBetweenPods(Pod pod) {
    return Iterables.any(pod.podAffinities(), PodAffinity::required)
        || Iterables.any(pod.spreads(), Spread::required);
  }

  /** Equal for like pods that the filters see alike, or null if that is not known. */
  private static @Nullable Object filtersKey(Pod pod, Engine engine) {
    try {
      Evaluator filters = engine.filtersFor(pod);
      return filters.hasLiveChecks() ? null : filters.pluginsKey();
    } catch (PluginException e) {
      // The job's turn reports the failure.
      return null;
    }
  }

  private static List<PodSet> byLabels(List<Task> tasks) {
    List<PodSet> sets = groupBy(tasks, Task::signature);
    Set<String> serials = sets.size() < FEW ? Set.of() : serialLabels(tasks);
    return serials.isEmpty()
        ? sets
        : groupBy(tasks, task -> task.signature().keepingLabels(key -> !serials.contains(key)));
  }

  private static List<PodSet> groupBy(List<Task> tasks, Function<Task, Object> signature) {
    Map<Object, PodSet> sets = new LinkedHashMap<>();
    for (Task task : tasks) {
      sets.computeIfAbsent(
              signature.apply(task),
              unused -> new PodSet(new ArrayList<>(), new NodeFit(task.pod())))
          .tasks
          .add(task);
    }
    return List.copyOf(sets.values());
  }

  /**
   * Returns the labels that only number the members, as controllers add them: no two have the same
   * value, and no member's rules read it. Each member is still placed under its own labels.
   */
  private static Set<String> serialLabels(List<Task> tasks) {
    Map<String, Set<String>> values = new HashMap<>();
    Set<String> meaningful = new HashSet<>();
    for (Task task : tasks) {
      Pod pod = task.pod();
      pod.labels()
          .forEach(
              (key, value) -> {
                if (!values.computeIfAbsent(key, unused -> new HashSet<>()).add(value)) {
                  meaningful.add(key);
                }
              });
      Stream.concat(
              pod.podAffinities().stream().map(PodAffinity::selector),
              pod.spreads().stream().map(Spread::selector))
          .forEach(
              selector ->
                  selector.conditions().forEach(condition -> meaningful.add(condition.key())));
    }
    values
        .entrySet()
        .removeIf(label -> meaningful.contains(label.getKey()) || label.getValue().size() < FEW);
    return values.keySet();
  }

  /** The first member, which stands for all. */
  public Task first() {
    return tasks.get(0);
  }

  public Pod pod() {
    return first().pod();
  }

  public String role() {
    return first().role();
  }

  public int size() {
    return tasks.size();
  }

  /** Whether a member's requests say what its cards cost, whichever it gets. */
  public boolean costsTheSameEverywhere() {
    return pod().deviceClaims().isEmpty()
        && Iterables.all(pod().gpuClaims(), claim -> claim.memory() == 0);
  }
}
