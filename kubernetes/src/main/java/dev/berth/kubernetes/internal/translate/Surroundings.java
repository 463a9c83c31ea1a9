package dev.berth.kubernetes.internal.translate;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Map;
import java.util.Optional;

/** What a pod's translation needs to know beyond the pod. Answer from memory. */
public interface Surroundings {
  /** No namespace labels and no PodGroups, and every scheduler name is served. */
  Surroundings NONE = new Surroundings() {};

  default Map<String, String> namespaceLabels(String namespace) {
    return Map.of();
  }

  default Optional<GenericKubernetesResource> podGroup(PodGroupRef reference) {
    return Optional.empty();
  }

  /** Whether Berth places the pods of this {@code schedulerName}. The others are foreign. */
  default boolean serves(String schedulerName) {
    return true;
  }
}
