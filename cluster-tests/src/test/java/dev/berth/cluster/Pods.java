package dev.berth.cluster;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads what the scheduler and Berth have written on a pod. */
final class Pods {
  private Pods() {}

  static String name(Pod pod) {
    return pod.getMetadata().getName();
  }

  static String node(Pod pod) {
    return pod.getSpec().getNodeName();
  }

  static boolean isBound(Pod pod) {
    return node(pod) != null;
  }

  static boolean isUnschedulable(Pod pod) {
    return condition(pod, "PodScheduled")
        .filter(condition -> "Unschedulable".equals(condition.getReason()))
        .isPresent();
  }

  static boolean hasEnded(Pod pod) {
    return Set.of("Succeeded", "Failed").contains(pod.getStatus().getPhase());
  }

  static boolean isRunning(Pod pod) {
    return "Running".equals(pod.getStatus().getPhase()) && !pod.isMarkedForDeletion();
  }

  static boolean wasEvicted(Pod pod) {
    return condition(pod, "DisruptionTarget")
        .filter(condition -> "EvictionByEvictionAPI".equals(condition.getReason()))
        .isPresent();
  }

  /** Its label "app", which is the name of the workload that made it; or the empty string. */
  static String app(Pod pod) {
    return pod.getMetadata().getLabels().getOrDefault("app", "");
  }

  /** The annotation, or the empty string. */
  static String annotation(Pod pod, String key) {
    return pod.getMetadata().getAnnotations().getOrDefault(key, "");
  }

  /** Its cards, each as "node/index". */
  static List<String> cards(Pod pod) {
    return Splitter.on(',')
        .omitEmptyStrings()
        .splitToStream(annotation(pod, "berth.dev/gpus"))
        .map(index -> node(pod) + "/" + index)
        .toList();
  }

  /** Whether it asks for part of a card. */
  static boolean shares(Pod pod) {
    return !annotation(pod, "berth.dev/gpu-share").isEmpty()
        || !annotation(pod, "berth.dev/gpu-memory").isEmpty()
        || pod.getSpec().getContainers().stream()
            .anyMatch(c -> c.getResources().getLimits().containsKey("gpu.intel.com/millicores"));
  }

  static Optional<PodCondition> condition(Pod pod, String type) {
    return pod.getStatus().getConditions().stream()
        .filter(condition -> condition.getType().equals(type))
        .findFirst();
  }
}
