package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import dev.berth.gang.model.Gang;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** Reads a gang's settings from a PodGroup of scheduler-plugins or Volcano. */
public final class PodGroups {
  private static final String VOLCANO_QUEUE = "scheduling.volcano.sh/queue-name";
  private static final String VOLCANO_TASK = "volcano.sh/task-spec";

  private static final String PLUGINS_LABEL = "scheduling.x-k8s.io/pod-group";
  private static final List<String> VOLCANO_ANNOTATIONS =
      List.of("scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name");

  private PodGroups() {}

  /** Returns the PodGroup that a pod names, if any. */
  public static Optional<ObjectKey> namedBy(HasMetadata pod) {
    ObjectMeta metadata = Fields.metadata(pod);
    Map<String, String> annotations = Fields.orEmpty(metadata.getAnnotations());
    if (annotations.containsKey(Keys.GANG) || annotations.containsKey(Keys.HIVED_SPEC)) {
      return Optional.empty();
    }
    String namespace = Fields.namespace(metadata);
    String label = Fields.orEmpty(metadata.getLabels()).getOrDefault(PLUGINS_LABEL, "");
    if (!label.isEmpty()) {
      return Optional.of(Kind.PLUGINS_POD_GROUP.key(namespace, label));
    }
    return VOLCANO_ANNOTATIONS.stream()
        .map(key -> annotations.getOrDefault(key, ""))
        .filter(name -> !name.isEmpty())
        .findFirst()
        .map(name -> Kind.VOLCANO_POD_GROUP.key(namespace, name));
  }

  static String role(Map<String, String> annotations, Map<String, String> labels) {
    return annotations.getOrDefault(VOLCANO_TASK, labels.getOrDefault(VOLCANO_TASK, ""));
  }

  static void applyQueue(Map<String, String> annotations, Gang.Builder gang) {
    queue(annotations.getOrDefault(VOLCANO_QUEUE, ""), gang);
  }

  static void apply(
      ObjectKey reference, TranslationContext context, Gang.Builder gang, Faults faults) {
    String place = "PodGroup " + quoted(reference.name()) + " of " + reference.kind().group();
    Optional<JsonNode> found = context.get(reference);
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
          JsonNode spec = found.get().path("spec");
          gang.minMember(
              Math.max(1, AnnotationYaml.number(spec, "minMember", 0, Gang.MAX_MEMBERS)));
          if (reference.kind() == Kind.VOLCANO_POD_GROUP) {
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
