package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.isNullOrEmpty;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What translating a pod needs besides the pod: namespaces, the objects that it refers to, and the
 * served names. It notes what is read, so that a pod is translated again when that changes.
 */
public final class TranslationContext {
  private final Set<String> schedulerNames;
  private final Map<String, Map<String, String>> namespaces = new HashMap<>();
  private final Map<ObjectKey, Map<String, JsonNode>> lists = new HashMap<>();
  private final Set<Kind> listed = EnumSet.noneOf(Kind.class);
  private VolumeRules volumeRules = (source, pod) -> false;
  private @Nullable Set<ObjectKey> reads;

  /** Without scheduler names, every pod is served. */
  public TranslationContext(Set<String> schedulerNames) {
    this.schedulerNames = Set.copyOf(schedulerNames);
  }

  public Map<String, String> namespaceLabels(String namespace) {
    return namespaces.getOrDefault(namespace, Map.of());
  }

  public void setVolumeRules(VolumeRules rules) {
    volumeRules = rules;
  }

  VolumeRules volumeRules() {
    return volumeRules;
  }

  /** Runs a translation, and adds the keys of all that it looked for to {@code keys}. */
  public <T> T noting(Set<ObjectKey> keys, Supplier<T> translation) {
    reads = keys;
    try {
      return translation.get();
    } finally {
      reads = null;
    }
  }

  public Optional<JsonNode> get(ObjectKey key) {
    note(key);
    return Optional.ofNullable(lists.getOrDefault(key.list(), Map.of()).get(key.name()));
  }

  /** Returns the objects of a kind in one namespace, by name. */
  public Collection<JsonNode> list(Kind kind, String namespace) {
    ObjectKey key = kind.key(namespace, "");
    note(key);
    return Collections.unmodifiableCollection(lists.getOrDefault(key, Map.of()).values());
  }

  private void note(ObjectKey key) {
    if (reads != null) {
      reads.add(key);
    }
  }

  /** Whether all objects of the kind are here, so that one which is not does not exist. */
  public boolean isListed(Kind kind) {
    return listed.contains(kind);
  }

  public void markListed(Kind kind) {
    listed.add(kind);
  }

  /** Whether Berth places the pods of this one's {@code schedulerName}. The others are foreign. */
  public boolean serves(Pod pod) {
    String name = Fields.spec(pod).getSchedulerName();
    return schedulerNames.isEmpty()
        || schedulerNames.contains(isNullOrEmpty(name) ? "default-scheduler" : name);
  }

  /** Null removes the labels. Returns whether they changed. */
  public boolean putNamespace(String name, @Nullable Map<String, String> labels) {
    Map<String, String> before = namespaceLabels(name);
    namespaces.compute(name, (unused, old) -> labels);
    return !before.equals(namespaceLabels(name));
  }

  /**
   * Null removes it. Returns whether it changed beyond its status, which changes far more often.
   * The phase of a claim or volume counts.
   */
  public boolean put(ObjectKey key, @Nullable JsonNode object) {
    Map<String, JsonNode> list = lists.computeIfAbsent(key.list(), unused -> new TreeMap<>());
    JsonNode before = object == null ? list.remove(key.name()) : list.put(key.name(), object);
    if (list.isEmpty()) {
      lists.remove(key.list());
    }
    return before == null
        || object == null
        || !terms(key.kind(), before).equals(terms(key.kind(), object));
  }

  private static JsonNode terms(Kind kind, JsonNode object) {
    ObjectNode terms = (ObjectNode) object.deepCopy();
    terms.remove("status");
    if (kind == Kind.CLAIM || kind == Kind.VOLUME) {
      terms.put("status", object.at("/status/phase").asString(""));
    }
    terms.withObjectProperty("metadata").remove("resourceVersion");
    return terms;
  }
}
