package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import dev.berth.gang.model.Gang;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** Reads a gang's settings from a PodGroup of scheduler-plugins or Volcano. */
final class PodGroups {
  private static final String VOLCANO_QUEUE = "scheduling.volcano.sh/queue-name";
  private static final String VOLCANO_TASK = "volcano.sh/task-spec";

  private PodGroups() {}

  static String role(Map<String, String> annotations, Map<String, String> labels) {
    return annotations.getOrDefault(VOLCANO_TASK, labels.getOrDefault(VOLCANO_TASK, ""));
  }

  static void applyQueue(Map<String, String> annotations, Gang.Builder gang) {
    queue(annotations.getOrDefault(VOLCANO_QUEUE, ""), gang);
  }

  static void apply(
      PodGroupRef reference, TranslationContext context, Gang.Builder gang, Faults faults) {
    String place = "PodGroup " + quoted(reference.name()) + " of " + reference.api().group();
    Optional<GenericKubernetesResource> found = context.podGroup(reference);
    if (found.isEmpty()) {
      faults.add(
          Refusal.Cause.MISSING_POD_GROUP,
          place,
          "does not exist in namespace " + reference.namespace() + "; create it");
      return;
    }
    faults.attempt(
        Refusal.Cause.BAD_POD_GROUP,
        place,
        () -> {
          JsonNode spec = AnnotationYaml.of(found.get().getAdditionalProperties().get("spec"));
          gang.minMember(
              Math.max(1, AnnotationYaml.number(spec, "minMember", 0, Gang.MAX_MEMBERS)));
          if (reference.api() == PodGroupRef.Api.VOLCANO) {
            volcano(spec, gang, place, faults);
          }
        });
  }

  private static void volcano(JsonNode spec, Gang.Builder gang, String place, Faults faults) {
    queue(AnnotationYaml.text(spec, "queue"), gang);
    JsonNode tasks = spec.path("minTaskMember");
    Map<String, Integer> minimums = new TreeMap<>();
    tasks
        .propertyNames()
        .forEach(
            task -> minimums.put(task, AnnotationYaml.number(tasks, task, 0, Gang.MAX_MEMBERS)));
    // Volcano fills in every task's replicas, and disregards them if minMember is below their sum.
    long sum = minimums.values().stream().mapToLong(Integer::longValue).sum();
    if (sum <= AnnotationYaml.number(spec, "minMember", 0, Gang.MAX_MEMBERS)) {
      minimums.forEach(gang::roleMinimum);
    }
    if (!spec.path("subGroupPolicy").isEmpty()) {
      faults.add(
          Refusal.Cause.UNSUPPORTED,
          place,
          "subGroupPolicy is not supported; use minTaskMember, or a PodGroup for each");
    }
    JsonNode topology = spec.path("networkTopology");
    boolean soft = AnnotationYaml.text(topology, "mode").equals("soft");
    String level = AnnotationYaml.text(topology, "highestTierName");
    if (!level.isEmpty() && soft) {
      gang.near(level);
    } else if (!level.isEmpty()) {
      gang.within(level);
    } else if (!topology.isEmpty() && !soft) {
      faults.add(
          Refusal.Cause.UNSUPPORTED,
          place,
          "networkTopology by tier number is not supported; name a node label in highestTierName");
    }
  }

  /** Volcano writes {@code default} where the user named no queue. */
  private static void queue(String name, Gang.Builder gang) {
    if (!name.isBlank() && !name.equals("default")) {
      gang.queue(name.strip());
    }
  }
}
