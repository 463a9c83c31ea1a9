package dev.berth.kubernetes.internal.serve;

import static java.util.Objects.requireNonNullElse;

import dev.berth.core.model.Selector;
import dev.berth.kubernetes.internal.translate.PodGroupRef;
import dev.berth.kubernetes.internal.translate.Pods;
import dev.berth.kubernetes.internal.translate.Surroundings;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Translates pods against the namespaces and PodGroups that the watches have shown. */
final class PodReader implements Surroundings {
  private static final KubernetesSerialization KUBERNETES = new KubernetesSerialization();

  private final Set<String> schedulerNames;
  private final Map<String, Map<String, String>> namespaces = new HashMap<>();
  private final Map<PodGroupRef, GenericKubernetesResource> podGroups = new HashMap<>();

  PodReader(Set<String> schedulerNames) {
    this.schedulerNames = schedulerNames;
  }

  @Override
  public Map<String, String> namespaceLabels(String namespace) {
    return namespaces.getOrDefault(namespace, Map.of());
  }

  @Override
  public Optional<GenericKubernetesResource> podGroup(PodGroupRef reference) {
    return Optional.ofNullable(podGroups.get(reference));
  }

  @Override
  public boolean serves(String schedulerName) {
    return schedulerNames.isEmpty() || schedulerNames.contains(schedulerName);
  }

  boolean serves(Pod pod) {
    String name = pod.getSpec() == null ? null : pod.getSpec().getSchedulerName();
    return serves(requireNonNullElse(name, "default-scheduler"));
  }

  /** Returns whether the labels changed. */
  boolean putNamespace(String name, Map<String, String> labels) {
    Map<String, String> before =
        labels.isEmpty() ? namespaces.remove(name) : namespaces.put(name, labels);
    return !labels.equals(requireNonNullElse(before, Map.of()));
  }

  /** Null removes it. Returns whether its spec changed; its status changes far more often. */
  boolean putPodGroup(PodGroupRef reference, @Nullable GenericKubernetesResource group) {
    GenericKubernetesResource before =
        group == null ? podGroups.remove(reference) : podGroups.put(reference, group);
    return before == null
        || group == null
        || !Objects.equals(
            before.getAdditionalProperties().get("spec"),
            group.getAdditionalProperties().get("spec"));
  }

  /** Returns a pod's PodGroup, or else the object that controls it. */
  Optional<ObjectReference> owner(Tracked pod) {
    String namespace = pod.calls.namespace();
    return PodGroupRef.namedBy(pod.source)
        .flatMap(this::podGroup)
        .map(
            group ->
                Events.reference(
                    group.getApiVersion(),
                    "PodGroup",
                    namespace,
                    group.getMetadata().getName(),
                    group.getMetadata().getUid()))
        .or(
            () ->
                requireNonNullElse(
                        pod.source.getMetadata().getOwnerReferences(), List.<OwnerReference>of())
                    .stream()
                    .min(Comparator.comparing(owner -> !Boolean.TRUE.equals(owner.getController())))
                    .map(
                        owner ->
                            Events.reference(
                                owner.getApiVersion(),
                                owner.getKind(),
                                namespace,
                                owner.getName(),
                                owner.getUid())));
  }

  /** Translates a pod as if, while it is not bound, its node affinity also ruled out some nodes. */
  TranslatedPod read(Pod pod, Set<String> shunned) {
    if (shunned.isEmpty() || pod.getSpec() == null || pod.getSpec().getNodeName() != null) {
      return Pods.translate(pod, this);
    }
    Pod copy = KUBERNETES.clone(pod);
    for (NodeSelectorTerm term : requiredTerms(copy.getSpec())) {
      term.getMatchFields()
          .add(new NodeSelectorRequirement(Selector.NODE_NAME, "NotIn", List.copyOf(shunned)));
    }
    return Pods.translate(copy, this);
  }

  private static List<NodeSelectorTerm> requiredTerms(PodSpec spec) {
    spec.setAffinity(requireNonNullElse(spec.getAffinity(), new Affinity()));
    NodeAffinity nodes =
        requireNonNullElse(spec.getAffinity().getNodeAffinity(), new NodeAffinity());
    spec.getAffinity().setNodeAffinity(nodes);
    if (nodes.getRequiredDuringSchedulingIgnoredDuringExecution() == null) {
      nodes.setRequiredDuringSchedulingIgnoredDuringExecution(
          new NodeSelector(List.of(new NodeSelectorTerm())));
    }
    return nodes.getRequiredDuringSchedulingIgnoredDuringExecution().getNodeSelectorTerms();
  }
}
