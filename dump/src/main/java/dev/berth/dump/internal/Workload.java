package dev.berth.dump.internal;

import static com.google.common.base.Strings.isNullOrEmpty;

import dev.berth.kubernetes.internal.translate.Drafts;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Pods;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.workload.Operator;
import dev.berth.kubernetes.internal.workload.Operators;
import dev.berth.kubernetes.internal.workload.PodDraft;
import dev.berth.kubernetes.internal.workload.PodSet;
import dev.berth.kubernetes.internal.workload.Values;
import dev.berth.kubernetes.internal.workload.VolcanoJobs;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One workload of a manifest, and the pods that its controller would create. */
final class Workload {
  /**
   * A pod, and when it is created.
   *
   * @param round it is created once the pods of earlier rounds in its gang have started
   * @param ends whether it has ended by the next round
   */
  record NewPod(TranslatedPod pod, int round, boolean ends) {}

  private final Item item;

  /** Null for a bare pod. */
  private final @Nullable ObjectNode owner;

  private Workload(Item item, @Nullable ObjectNode owner) {
    this.item = item;
    this.owner = owner;
  }

  static Workload ofPod(Item item) {
    Workload pod = new Workload(item, null);
    item.strictlyAs(Pod.class);
    pod.checkContainers(item.tree());
    return pod;
  }

  static Workload of(Item item, ObjectNode owner) {
    Workload workload = new Workload(item, owner);
    for (PodSet set : operator(owner).podSets(owner)) {
      workload.checkContainers(set.template());
      item.strictlyAs(PodTemplateSpec.class, set.template(), "template");
      ManifestLint.checkAnnotations(item, set.template());
    }
    return workload;
  }

  private static Kind kind(JsonNode owner) {
    return Kind.of(Values.text(owner, "/apiVersion"), Values.text(owner, "/kind")).orElseThrow();
  }

  private static Operator operator(JsonNode owner) {
    return Operators.of(kind(owner).group(), kind(owner).kind()).orElseThrow();
  }

  private void checkContainers(JsonNode template) {
    if (template.at("/spec/containers").isEmpty()) {
      throw item.error(specKey() + ".containers", "is missing; list at least one container");
    }
  }

  private String specKey() {
    if (owner == null) {
      return "spec";
    }
    return item.tree().at("/spec/template/spec").isObject() || !item.group().contains(".")
        ? "spec.template.spec"
        : "template.spec";
  }

  Item item() {
    return item;
  }

  /** As {@code namespace/name}. */
  String name() {
    return Names.inNamespace(item.namespace(), owner == null ? item.name() : Values.name(owner));
  }

  long podCount() {
    if (owner == null) {
      return 1;
    }
    Operator operator = operator(owner);
    int each = operator.podSets(owner).stream().mapToInt(PodSet::count).reduce(0, Values::plus);
    return (long) operator.replicas(owner) * each;
  }

  /** Whether its controller makes each pod only once the one before is ready. */
  boolean isOrdered() {
    return owner != null
        && kind(owner) == Kind.STATEFUL_SET
        && !Values.text(owner, "/spec/podManagementPolicy").equals("Parallel");
  }

  /** Adds the objects that its pods will refer to. */
  void addTo(Catalog catalog) {
    if (owner != null) {
      catalog.put(kind(owner).keyOf(owner), owner);
      if (kind(owner) == Kind.VOLCANO_JOB) {
        catalog.put(Kind.VOLCANO_POD_GROUP.keyOf(owner), VolcanoJobs.podGroup(owner));
      }
    }
  }

  List<NewPod> pods(Catalog catalog) {
    if (owner == null) {
      Pod pod = item.strictlyAs(Pod.class);
      pod.setMetadata(
          new ObjectMetaBuilder()
              .withNamespace(item.namespace())
              .withName(item.name())
              .withUid(Manifest.UID)
              .withLabels(pod.getMetadata().getLabels())
              .withAnnotations(pod.getMetadata().getAnnotations())
              .build());
      pod.setStatus(null);
      admit(pod.getSpec(), catalog);
      return List.of(new NewPod(translate(pod, catalog), 0, false));
    }
    List<NewPod> pods = new ArrayList<>();
    Operator operator = operator(owner);
    Map<JsonNode, PodSpec> specs = new HashMap<>();
    for (int replica = 0; replica < operator.replicas(owner); replica++) {
      for (PodSet set : operator.podSets(owner)) {
        for (int i = 0; i < set.count(); i++) {
          PodDraft draft = operator.pod(owner, replica, set, i);
          PodSpec spec =
              specs.computeIfAbsent(
                  draft.spec(),
                  json -> admit(item.strictlyAs(PodSpec.class, json, specKey()), catalog));
          Pod source = Drafts.pod(draft, item.namespace(), Manifest.UID, spec);
          ClaimTemplates.addTo(source, item, catalog.context());
          TranslatedPod pod = translate(source, catalog);
          int round = isOrdered() && i > 0 ? 1 : set.stage().round();
          pods.add(new NewPod(pod, round, set.stage().awaited()));
        }
      }
    }
    return pods;
  }

  private PodSpec admit(PodSpec spec, Catalog catalog) {
    if (!catalog.fillInPriority(spec)) {
      throw item.error(
          specKey() + ".priorityClassName",
          "\"%s\" is not known; add the PriorityClass to this file, or priorityclasses to the dump"
              .formatted(spec.getPriorityClassName()));
    }
    catalog.adopt(spec);
    // A manifest that names its node asks whether it fits there.
    String node = spec.getNodeName();
    spec.setNodeName(null);
    if (!isNullOrEmpty(node)) {
      Pods.restrictToNode(spec, node);
    }
    return spec;
  }

  private TranslatedPod translate(Pod source, Catalog catalog) {
    TranslatedPod pod = Pods.translate(source, catalog.context());
    if (pod.refusal().isPresent() && pod.refusal().get().cause() == Refusal.Cause.BAD_SPEC) {
      throw item.error("", pod.refusal().get().message());
    }
    // Translation has refused the amounts that are no quantities, or too large to compare.
    ManifestLint.checkDevices(item, source.getSpec());
    catalog.noteClaims(source, pod, true);
    return pod;
  }
}
