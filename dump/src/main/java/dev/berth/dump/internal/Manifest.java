package dev.berth.dump.internal;

import static com.google.common.base.Strings.isNullOrEmpty;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.berth.formats.InputException;
import dev.berth.kubernetes.internal.translate.Keys;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Pods;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentSpec;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSetSpec;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The workloads of a manifest file, and the pods that their controllers would create. */
public final class Manifest {
  /** The UID of every pod of a manifest, which keeps it apart from a running pod of its name. */
  static final String UID = "new";

  private static final int MAX_PODS = 50_000;

  // Unlike a dump's, a manifest's objects all stay in memory, and each pod copies its template.
  private static final int MAX_VALUES = 250_000;
  private static final int MAX_POD_VALUES = 5_000_000;

  /**
   * One workload's pods.
   *
   * @param name {@code namespace/name}
   */
  record Workload(String name, List<TranslatedPod> pods) {}

  /** The index label is the one by which its controller numbers its pods, if it does. */
  private record Template(
      Item item, ObjectMeta metadata, PodSpec spec, int count, @Nullable String indexLabel) {}

  private final List<Template> templates = new ArrayList<>();
  private final List<Item> others = new ArrayList<>();
  private int podCount;
  private int values;
  private long podValues;

  private Manifest() {}

  /**
   * Reads a file of one or more documents.
   *
   * @throws InputException if it cannot be used, or makes no pod
   */
  public static Manifest read(Path file) {
    Manifest manifest = new Manifest();
    ItemReader.read(file, manifest::add);
    if (manifest.templates.isEmpty()) {
      String found =
          manifest.others.isEmpty()
              ? "is empty"
              : "makes no pod from its " + describe(manifest.others.get(0));
      throw new InputException(
          file.toString(),
          0,
          "",
          found + "; give a Pod, Job, Deployment or StatefulSet with at least one replica");
    }
    return manifest;
  }

  private void add(Item item) {
    values += item.values();
    if (values > MAX_VALUES) {
      throw item.error("", "the manifest is too large; the limit is " + MAX_VALUES + " values");
    }
    boolean builtIn = Set.of("", "apps", "batch").contains(item.group());
    switch (builtIn ? item.kind() : "") {
      case "Pod" -> {
        Pod pod = item.strictlyAs(Pod.class);
        add(item, pod, new PodTemplateSpec(pod.getMetadata(), pod.getSpec()), 1, Map.of(), null);
      }
      case "Job" -> {
        Job job = item.strictlyAs(Job.class);
        JobSpec spec = requireNonNullElseGet(job.getSpec(), JobSpec::new);
        int parallelism = count(item, "spec.parallelism", spec.getParallelism(), 1);
        int count =
            Math.min(
                parallelism, count(item, "spec.completions", spec.getCompletions(), parallelism));
        Map<String, String> labels =
            Map.of("job-name", item.name(), "batch.kubernetes.io/job-name", item.name());
        String index = "Indexed".equals(spec.getCompletionMode()) ? Keys.COMPLETION_INDEX : null;
        add(item, job, spec.getTemplate(), count, labels, index);
      }
      case "Deployment" -> {
        Deployment deployment = item.strictlyAs(Deployment.class);
        DeploymentSpec spec = requireNonNullElseGet(deployment.getSpec(), DeploymentSpec::new);
        int count = count(item, "spec.replicas", spec.getReplicas(), 1);
        add(item, deployment, spec.getTemplate(), count, Map.of("pod-template-hash", UID), null);
      }
      case "StatefulSet" -> {
        StatefulSet set = item.strictlyAs(StatefulSet.class);
        StatefulSetSpec spec = requireNonNullElseGet(set.getSpec(), StatefulSetSpec::new);
        int count = count(item, "spec.replicas", spec.getReplicas(), 1);
        add(
            item,
            set,
            spec.getTemplate(),
            count,
            Map.of("controller-revision-hash", UID),
            Keys.POD_INDEX);
      }
      default -> others.add(item);
    }
    if (podCount + others.size() > MAX_PODS) {
      throw item.error(
          "", "the manifest makes too many pods and other objects; the limit is " + MAX_PODS);
    }
    if (podValues > MAX_POD_VALUES) {
      throw item.error(
          "", "the pods have over " + MAX_POD_VALUES + " values in all; ask about fewer replicas");
    }
  }

  private static int count(Item item, String key, @Nullable Integer stated, int usual) {
    int count = requireNonNullElse(stated, usual);
    if (count < 0) {
      throw item.error(key, "is " + count + "; use zero or more");
    }
    return Math.min(count, MAX_PODS + 1);
  }

  private void add(
      Item item,
      HasMetadata owner,
      @Nullable PodTemplateSpec template,
      int count,
      Map<String, String> controllerLabels,
      @Nullable String indexLabel) {
    if (template == null
        || template.getSpec() == null
        || template.getSpec().getContainers().isEmpty()) {
      throw item.error(specKey(item) + ".containers", "is missing; list at least one container");
    }
    if (count == 0) {
      others.add(item);
      return;
    }
    ObjectMeta stated = requireNonNullElseGet(template.getMetadata(), ObjectMeta::new);
    ManifestLint.checkAnnotations(item, owner.getMetadata(), stated);
    ObjectMeta metadata =
        new ObjectMetaBuilder()
            .withNamespace(
                isNullOrEmpty(owner.getMetadata().getNamespace())
                    ? "default"
                    : owner.getMetadata().getNamespace())
            .withUid(UID)
            .withAnnotations(stated.getAnnotations())
            .withLabels(stated.getLabels())
            .addToLabels(controllerLabels)
            .build();
    pin(template.getSpec());
    templates.add(new Template(item, metadata, template.getSpec(), count, indexLabel));
    podCount += count;
    podValues += (long) count * item.values();
  }

  private static String specKey(Item item) {
    return item.kind().equals("Pod") ? "spec" : "spec.template.spec";
  }

  private static String describe(Item item) {
    return (item.kind()
            + (item.group().isEmpty() ? "" : "." + item.group())
            + " "
            + item.nameIfAny())
        .strip();
  }

  /**
   * Adds the PodGroups and the like to a catalog, and describes the objects that have no effect.
   */
  List<String> addOthersTo(Catalog catalog) {
    List<String> passedOver = new ArrayList<>();
    for (Item item : others) {
      if (!catalog.add(item)) {
        passedOver.add(describe(item));
      }
    }
    return passedOver;
  }

  List<Workload> workloads(Catalog catalog) {
    List<Workload> workloads = new ArrayList<>();
    Set<String> names = new HashSet<>();
    for (Template template : templates) {
      Item item = template.item();
      PodSpec spec = template.spec();
      if (!catalog.fillInPriority(spec)) {
        throw item.error(
            specKey(item) + ".priorityClassName",
            "\"%s\" is not known; add the PriorityClass to this file, or priorityclasses to the dump"
                .formatted(spec.getPriorityClassName()));
      }
      catalog.adopt(spec);
      String name = Names.inNamespace(template.metadata().getNamespace(), item.name());
      List<TranslatedPod> pods = new ArrayList<>();
      for (int i = 0; i < template.count(); i++) {
        TranslatedPod pod = pod(template, spec, i, catalog);
        if (!names.add(pod.name())) {
          throw item.error(
              "metadata.name",
              "makes pod " + Names.withoutUid(pod.name()) + " a second time; use another name");
        }
        pods.add(pod);
      }
      // Translation has refused the amounts that are no quantities, or too large to compare.
      ManifestLint.checkDevices(item, spec);
      workloads.add(new Workload(name, pods));
    }
    return workloads;
  }

  private static TranslatedPod pod(Template template, PodSpec spec, int index, Catalog catalog) {
    Item item = template.item();
    ObjectMetaBuilder metadata =
        template.metadata().toBuilder()
            .withName(item.kind().equals("Pod") ? item.name() : item.name() + "-" + index);
    if (template.indexLabel() != null) {
      metadata.addToLabels(template.indexLabel(), String.valueOf(index));
    }
    Pod source = new Pod();
    source.setMetadata(metadata.build());
    source.setSpec(spec);
    ClaimTemplates.addTo(source, item, catalog.context());
    TranslatedPod pod = Pods.translate(source, catalog.context());
    if (pod.refusal().isPresent() && pod.refusal().get().cause() == Refusal.Cause.BAD_SPEC) {
      throw template.item().error("", pod.refusal().get().message());
    }
    return pod;
  }

  /** A manifest that names its node asks whether it fits there. */
  private static void pin(PodSpec spec) {
    String node = spec.getNodeName();
    spec.setNodeName(null);
    if (!isNullOrEmpty(node)) {
      Pods.restrictToNode(spec, node);
    }
  }
}
