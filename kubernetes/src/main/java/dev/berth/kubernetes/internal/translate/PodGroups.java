package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import com.google.common.primitives.Ints;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.kubernetes.internal.workload.Values;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** Reads a gang's settings from a PodGroup of scheduler-plugins or Volcano. */
public final class PodGroups {
  private static final String VOLCANO_TASK = "volcano.sh/task-spec";
  private static final String PLUGINS_LABEL = "scheduling.x-k8s.io/pod-group";
  private static final List<String> VOLCANO_ANNOTATIONS =
      List.of("scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name");

  private final ObjectKey key;
  private final JsonNode group;
  private final TranslationContext context;
  private final Faults faults;

  private PodGroups(ObjectKey key, JsonNode group, TranslationContext context, Faults faults) {
    this.key = key;
    this.group = group;
    this.context = context;
    this.faults = faults;
  }

  /** Returns the PodGroup that is a pod's gang, if any. */
  public static Optional<ObjectKey> namedBy(HasMetadata pod) {
    Map<String, String> annotations = Fields.orEmpty(Fields.metadata(pod).getAnnotations());
    return annotations.containsKey(Keys.GANG) || annotations.containsKey(Keys.HIVED_SPEC)
        ? Optional.empty()
        : markedOn(pod);
  }

  /** Returns the PodGroup that a pod names, even if an annotation gives it another gang. */
  public static Optional<ObjectKey> markedOn(HasMetadata pod) {
    ObjectMeta metadata = Fields.metadata(pod);
    Map<String, String> annotations = Fields.orEmpty(metadata.getAnnotations());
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

  /** Puts a pod in another's PodGroup, as their operator would. */
  static void join(HasMetadata pod, HasMetadata sibling) {
    markedOn(sibling)
        .ifPresent(
            group -> {
              if (group.kind() == Kind.PLUGINS_POD_GROUP) {
                pod.getMetadata().getLabels().put(PLUGINS_LABEL, group.name());
              } else {
                pod.getMetadata().getAnnotations().put(VOLCANO_ANNOTATIONS.get(0), group.name());
              }
            });
  }

  static String role(Map<String, String> annotations, Map<String, String> labels) {
    return annotations.getOrDefault(VOLCANO_TASK, labels.getOrDefault(VOLCANO_TASK, ""));
  }

  static Optional<PodGroups> find(ObjectKey key, TranslationContext context, Faults faults) {
    Optional<JsonNode> found = context.get(key);
    if (found.isEmpty()) {
      faults.add(
          Refusal.Cause.MISSING_POD_GROUP,
          place(key),
          "does not exist in namespace " + key.namespace() + "; create it");
    }
    return found.map(group -> new PodGroups(key, group, context, faults));
  }

  private static String place(ObjectKey key) {
    return "PodGroup " + quoted(key.name()) + " of " + key.kind().group();
  }

  /** Returns the member with what the PodGroup says of it. */
  Member applyTo(Gang.Builder gang, Member member, boolean withMinimums) {
    try {
      return read(gang, member, withMinimums);
    } catch (IllegalArgumentException e) {
      faults.add(Refusal.Cause.BAD_POD_GROUP, place(key), String.valueOf(e.getMessage()));
      return member;
    }
  }

  private Member read(Gang.Builder gang, Member plain, boolean withMinimums) {
    JsonNode spec = group.path("spec");
    int minimum = AnnotationYaml.number(spec, "minMember", 0, Gang.MAX_MEMBERS);
    if (withMinimums) {
      gang.minMember(
          Math.max(1, Math.max(minimum, Subgroups.minimum(spec.path("subGroupPolicy")))));
    }
    Map<String, String> marks = Fields.texts(group.at("/metadata/labels"));
    marks.putAll(Fields.texts(group.at("/metadata/annotations")));
    Unsupported.checkKeys(marks.keySet(), faults);
    if (key.kind() != Kind.VOLCANO_POD_GROUP) {
      return plain;
    }
    queue(AnnotationYaml.text(spec, "queue"), gang);
    priority(AnnotationYaml.text(spec, "priorityClassName"), gang, context, faults);
    Member member =
        plain.withEvictable(
            ForeignTerms.isTrue(marks.getOrDefault(ForeignTerms.VOLCANO_PREEMPTABLE, "true")));
    Map<String, Integer> minimums = taskMinimums(spec.path("minTaskMember"), minimum);
    JsonNode policy =
        Subgroups.policyFor(spec.path("subGroupPolicy"), plain.pod().labels()).orElse(null);
    if (policy != null) {
      member = Subgroups.join(member, policy, context);
      member =
          member.role().isEmpty() ? member.withRole(AnnotationYaml.text(policy, "name")) : member;
      if (Subgroups.minimumOf(policy) > 0) {
        minimums.merge(member.role(), Ints.saturatedCast(Subgroups.minimumOf(policy)), Math::max);
      }
    }
    if (withMinimums) {
      minimums.forEach(gang::roleMinimum);
    }
    Tier.of(spec.path("networkTopology"), context).ifPresent(tier -> tier.applyTo(gang));
    return member;
  }

  /**
   * Volcano fills in every task's replicas, and disregards them if minMember is below their sum.
   */
  private static Map<String, Integer> taskMinimums(JsonNode tasks, int minMember) {
    Map<String, Integer> minimums = new TreeMap<>();
    tasks
        .propertyNames()
        .forEach(
            task -> minimums.put(task, AnnotationYaml.number(tasks, task, 0, Gang.MAX_MEMBERS)));
    if (minimums.values().stream().mapToLong(Integer::longValue).sum() > minMember) {
      minimums.clear();
    }
    return minimums;
  }

  /** Volcano and KAI write a default where the user named no queue. */
  static void queue(String name, Gang.Builder gang) {
    if (!name.isBlank() && !name.equals("default") && !name.equals("default-queue")) {
      gang.queue(name.strip());
    }
  }

  /** Gives a gang the priority of a class, whatever its pods have. */
  static void priority(String name, Gang.Builder gang, TranslationContext context, Faults faults) {
    if (name.isEmpty()) {
      return;
    }
    JsonNode found = context.get(Kind.PRIORITY_CLASS.key("", name)).orElse(null);
    if (found != null) {
      gang.priority(found.path("value").asInt(0));
      if (Values.text(found, "/preemptionPolicy").equals("Never")) {
        gang.preempts(false);
      }
    } else if (context.isListed(Kind.PRIORITY_CLASS)) {
      faults.add(
          Refusal.Cause.BAD_POD_GROUP,
          "PriorityClass " + quoted(name),
          "is not known; create it, or name another");
    }
  }
}
