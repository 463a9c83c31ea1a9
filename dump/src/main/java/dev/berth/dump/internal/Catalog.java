package dev.berth.dump.internal;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElse;

import dev.berth.kubernetes.internal.translate.Budgets;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.TranslationContext;
import dev.berth.kubernetes.internal.volume.Storage;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The objects that pods refer to. A later one replaces an earlier one of its name. */
final class Catalog {
  /** What the API server copies from a priority class into a pod. */
  private record Priority(int priority, @Nullable String preemptionPolicy) {}

  private final Set<String> schedulerNames;
  private final TranslationContext context;
  private final Storage storage;
  private final Budgets budgets = new Budgets();

  /** By priority class. The empty name is the global default's. */
  private final Map<String, Priority> priorities =
      new HashMap<>(
          Map.of(
              "system-cluster-critical",
              new Priority(2_000_000_000, null),
              "system-node-critical",
              new Priority(2_000_001_000, null)));

  Catalog(Set<String> schedulerNames) {
    this.schedulerNames = Set.copyOf(schedulerNames);
    context = new TranslationContext(schedulerNames);
    storage = Storage.of(context);
  }

  /** Returns whether the item is of a kind that belongs here. */
  boolean add(Item item) {
    switch (item.kind()) {
      case "Namespace" ->
          context.putNamespace(item.name(), item.as(Namespace.class).getMetadata().getLabels());
      case "PodDisruptionBudget" -> budgets.put(item.as(PodDisruptionBudget.class));
      case "PriorityClass" -> {
        PriorityClass stated = item.as(PriorityClass.class);
        Priority known =
            new Priority(requireNonNullElse(stated.getValue(), 0), stated.getPreemptionPolicy());
        priorities.put(item.name(), known);
        if (Boolean.TRUE.equals(stated.getGlobalDefault())) {
          priorities.put("", known);
        }
      }
      default -> {
        Optional<Kind> kind = Kind.of(item.tree().path("apiVersion").asString(""), item.kind());
        kind.ifPresent(
            it -> put(it.key(it.keyOf(item.tree()).namespace(), item.name()), item.tree()));
        return kind.isPresent();
      }
    }
    return true;
  }

  /** Applying a manifest leaves a claim that exists as it is. */
  private void put(ObjectKey key, JsonNode object) {
    if (key.kind() != Kind.CLAIM || object.has("status") || context.get(key).isEmpty()) {
      storage.put(key, object);
    }
  }

  /** A dump that has one object of a kind of storage is taken to have them all. */
  void noteDumped(Item item) {
    Kind.of(item.tree().path("apiVersion").asString(""), item.kind())
        .filter(
            Set.of(Kind.CLAIM, Kind.VOLUME, Kind.STORAGE_CLASS, Kind.STORAGE_CAPACITY)::contains)
        .ifPresent(context::markListed);
    if (context.isListed(Kind.VOLUME)) {
      context.markListed(Kind.CLAIM);
    }
  }

  Storage storage() {
    return storage;
  }

  /** A cluster's pod shows what its priority class is worth, so dumps need not list the classes. */
  void learnFrom(PodSpec spec) {
    if (!isNullOrEmpty(spec.getPriorityClassName()) && spec.getPriority() != null) {
      priorities.putIfAbsent(
          spec.getPriorityClassName(),
          new Priority(spec.getPriority(), spec.getPreemptionPolicy()));
    }
  }

  /** Fills in a priority that is not stated, and returns false if its class is not known. */
  boolean fillInPriority(PodSpec spec) {
    Priority known = priorities.get(nullToEmpty(spec.getPriorityClassName()));
    if (spec.getPriority() == null && known != null) {
      spec.setPriority(known.priority());
      if (spec.getPreemptionPolicy() == null) {
        spec.setPreemptionPolicy(known.preemptionPolicy());
      }
    }
    return spec.getPriority() != null || isNullOrEmpty(spec.getPriorityClassName());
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
