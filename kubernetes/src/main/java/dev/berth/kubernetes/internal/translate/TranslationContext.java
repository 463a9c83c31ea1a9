package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.isNullOrEmpty;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What translating a pod needs besides the pod: namespaces, PodGroups and the served names. */
public final class TranslationContext {
  private final Set<String> schedulerNames;
  private final Map<String, Map<String, String>> namespaces = new HashMap<>();
  private final Map<PodGroupRef, GenericKubernetesResource> podGroups = new HashMap<>();

  /** Without scheduler names, every pod is served. */
  public TranslationContext(Set<String> schedulerNames) {
    this.schedulerNames = Set.copyOf(schedulerNames);
  }

  public Map<String, String> namespaceLabels(String namespace) {
    return namespaces.getOrDefault(namespace, Map.of());
  }

  public Optional<GenericKubernetesResource> podGroup(PodGroupRef reference) {
    return Optional.ofNullable(podGroups.get(reference));
  }

  /** Whether Berth places the pods of this one's {@code schedulerName}. The others are foreign. */
  public boolean serves(Pod pod) {
    String name = Fields.spec(pod).getSchedulerName();
    return schedulerNames.isEmpty()
        || schedulerNames.contains(isNullOrEmpty(name) ? "default-scheduler" : name);
  }

  /** Null removes the labels. Returns whether they changed. */
  public boolean putNamespace(String name, @Nullable Map<String, String> labels) {
    Map<String, String> before = namespaceLabels(name);
    namespaces.compute(name, (unused, old) -> labels);
    return !before.equals(namespaceLabels(name));
  }

  /** Null removes it. Returns whether its spec changed; its status changes far more often. */
  public boolean putPodGroup(PodGroupRef reference, @Nullable GenericKubernetesResource group) {
    GenericKubernetesResource before =
        group == null ? podGroups.remove(reference) : podGroups.put(reference, group);
    return before == null
        || group == null
        || !Objects.equals(
            before.getAdditionalProperties().get("spec"),
            group.getAdditionalProperties().get("spec"));
  }
}
