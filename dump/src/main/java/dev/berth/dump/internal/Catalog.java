package dev.berth.dump.internal;

import static com.google.common.base.Strings.emptyToNull;
import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElse;

import dev.berth.core.model.Node;
import dev.berth.kubernetes.internal.dra.ClaimUser;
import dev.berth.kubernetes.internal.dra.DynamicResources;
import dev.berth.kubernetes.internal.translate.Budgets;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.translate.TranslationContext;
import dev.berth.kubernetes.internal.volume.Storage;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** The objects that pods refer to. A later one replaces an earlier one of its name. */
final class Catalog {
  private final Set<String> schedulerNames;
  private final TranslationContext context;
  private final Storage storage;
  private final DynamicResources devices;
  private final Consumer<Set<ObjectKey>> onChange;
  private final Budgets budgets = new Budgets();

  /** TrainJobs' runtimes by {@code namespace/name}. A cluster's have no namespace. */
  private final Map<String, JsonNode> runtimes = new HashMap<>();

  private String defaultPriorityClass = "";

  /** Tells {@code onChange} the keys whose readers must be translated again. */
  Catalog(Set<String> schedulerNames, List<String> levels, Consumer<Set<ObjectKey>> onChange) {
    this.schedulerNames = Set.copyOf(schedulerNames);
    this.onChange = onChange;
    context = new TranslationContext(schedulerNames);
    storage = Storage.of(context);
    devices = DynamicResources.of(context);
    context.setLevels(levels);
    context.markListed(Kind.PRIORITY_CLASS);
    putPriority("system-cluster-critical", 2_000_000_000, null);
    putPriority("system-node-critical", 2_000_001_000, null);
  }

  /** Returns whether the item is of a kind that belongs here. */
  boolean add(Item item) {
    switch (item.kind()) {
      case "Namespace" ->
          context.putNamespace(item.name(), item.as(Namespace.class).getMetadata().getLabels());
      case "PodDisruptionBudget" -> budgets.put(item.as(PodDisruptionBudget.class));
      case "PriorityClass" -> {
        PriorityClass stated = item.as(PriorityClass.class);
        putPriority(
            item.name(), requireNonNullElse(stated.getValue(), 0), stated.getPreemptionPolicy());
        if (Boolean.TRUE.equals(stated.getGlobalDefault())) {
          defaultPriorityClass = item.name();
        }
      }
      case "TrainingRuntime" -> runtimes.put(item.namespace() + "/" + item.name(), item.tree());
      case "ClusterTrainingRuntime" -> runtimes.put("/" + item.name(), item.tree());
      default -> {
        Optional<Kind> kind = Kind.of(item.tree().path("apiVersion").asString(""), item.kind());
        if (kind.filter(DynamicResources::takes).isPresent()) {
          putAboutDevices(kind.get(), item);
        } else {
          kind.ifPresent(it -> put(it.key(item.namespace(), item.name()), item.tree()));
        }
        return kind.isPresent();
      }
    }
    return true;
  }

  void add(Node node) {
    onChange.accept(context.parts().putNode(node));
  }

  private void putAboutDevices(Kind kind, Item item) {
    String version = item.tree().path("apiVersion").asString("");
    // The last beta has the same fields.
    if (!kind.apiVersions().contains(version) && !version.endsWith("/v1beta2")) {
      throw item.error("apiVersion", "is " + Fields.quoted(version) + "; use " + kind.apiVersion());
    }
    ObjectKey key = kind.key(item.namespace(), item.name());
    try {
      if (item.tree().has("status") || !devices.hasClaim(key)) {
        devices.put(key, item.tree());
      }
    } catch (IllegalArgumentException e) {
      throw item.error("spec", e.getMessage() + "; correct it");
    }
  }

  /** Notes the claims of a pod. A manifest's pods are placed together, as those of one gang are. */
  void noteClaims(
      io.fabric8.kubernetes.api.model.Pod source, TranslatedPod pod, boolean inManifest) {
    if (DynamicResources.hasClaims(source)
        && (pod.phase().holdsRoom() || pod.phase() == TranslatedPod.Phase.PENDING)) {
      devices
          .claims()
          .putUser(
              source,
              ClaimUser.of(
                  pod,
                  source.getMetadata().getUid(),
                  inManifest ? "" : pod.gang().name(),
                  inManifest));
    }
  }

  DynamicResources devices() {
    return devices;
  }

  /** Applying a manifest leaves a claim that exists as it is. */
  void put(ObjectKey key, JsonNode object) {
    if (key.kind() != Kind.CLAIM || object.has("status") || context.get(key).isEmpty()) {
      onChange.accept(storage.put(key, object));
    }
  }

  /** A dump that has one object of a kind of storage or devices is taken to have them all. */
  void noteDumped(Item item) {
    Kind.of(item.tree().path("apiVersion").asString(""), item.kind())
        .filter(
            kind ->
                Set.of(Kind.CLAIM, Kind.VOLUME, Kind.STORAGE_CLASS, Kind.STORAGE_CAPACITY)
                        .contains(kind)
                    || DynamicResources.takes(kind))
        .ifPresent(context::markListed);
    if (context.isListed(Kind.VOLUME)) {
      context.markListed(Kind.CLAIM);
    }
  }

  Storage storage() {
    return storage;
  }

  private void putPriority(String name, int value, @Nullable String preemptionPolicy) {
    put(
        Kind.PRIORITY_CLASS.key("", name),
        JsonNodeFactory.instance
            .objectNode()
            .put("value", value)
            .put("preemptionPolicy", nullToEmpty(preemptionPolicy)));
  }

  private Optional<JsonNode> priorityClass(String name) {
    return context.get(Kind.PRIORITY_CLASS.key("", name));
  }

  /** The namespace is empty for a ClusterTrainingRuntime. */
  Optional<JsonNode> runtime(String namespace, String name) {
    return Optional.ofNullable(runtimes.get(namespace + "/" + name));
  }

  /** A cluster's pod shows what its priority class is worth, so dumps need not list the classes. */
  void learnFrom(PodSpec spec) {
    String name = spec.getPriorityClassName();
    if (!isNullOrEmpty(name) && spec.getPriority() != null && priorityClass(name).isEmpty()) {
      putPriority(name, spec.getPriority(), spec.getPreemptionPolicy());
    }
  }

  /** Fills in a priority that is not stated, and returns false if its class is not known. */
  boolean fillInPriority(PodSpec spec) {
    if (spec.getPriority() != null) {
      return true;
    }
    String name = nullToEmpty(spec.getPriorityClassName());
    JsonNode known = priorityClass(name.isEmpty() ? defaultPriorityClass : name).orElse(null);
    if (known != null) {
      spec.setPriority(known.path("value").asInt());
      if (spec.getPreemptionPolicy() == null) {
        spec.setPreemptionPolicy(emptyToNull(known.path("preemptionPolicy").asString()));
      }
    }
    return known != null || name.isEmpty();
  }

  /** Makes a pod one that Berth places, whichever scheduler it names. */
  void adopt(PodSpec spec) {
    schedulerNames.stream().findAny().ifPresent(spec::setSchedulerName);
  }

  Budgets budgets() {
    return budgets;
  }

  TranslationContext context() {
    return context;
  }
}
