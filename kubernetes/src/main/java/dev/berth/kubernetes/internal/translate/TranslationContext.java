package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.isNullOrEmpty;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.SetMultimap;
import com.google.common.collect.TreeMultimap;
import dev.berth.kubernetes.internal.workload.Values;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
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
  /** Stands for the policy's levels among what a translation has read. */
  private static final ObjectKey LEVELS = Kind.VOLCANO_POD_GROUP.key("", "/levels");

  private final Set<String> schedulerNames;
  private final Map<String, Map<String, String>> namespaces = new HashMap<>();
  private final Map<ObjectKey, Map<String, JsonNode>> lists = new HashMap<>();
  private final Set<Kind> listed = EnumSet.noneOf(Kind.class);
  private VolumeRules volumeRules = VolumeRules.NONE;
  private ClaimRules claimRules = ClaimRules.NONE;
  private final SetMultimap<ObjectKey, String> jobsByGang =
      TreeMultimap.create(
          Comparator.comparing(ObjectKey::namespace).thenComparing(ObjectKey::name),
          Comparator.<String>naturalOrder());
  private List<String> levels = List.of();
  private @Nullable Set<ObjectKey> reads;
  private final PartClaims parts = new PartClaims(this::note);

  /** Without scheduler names, every pod is served. */
  public TranslationContext(Set<String> schedulerNames) {
    this.schedulerNames = Set.copyOf(schedulerNames);
  }

  public Map<String, String> namespaceLabels(String namespace) {
    return namespaces.getOrDefault(namespace, Map.of());
  }

  public PartClaims parts() {
    return parts;
  }

  public void setVolumeRules(VolumeRules rules) {
    volumeRules = rules;
  }

  VolumeRules volumeRules() {
    return volumeRules;
  }

  public void setClaimRules(ClaimRules rules) {
    claimRules = rules;
  }

  ClaimRules claimRules() {
    return claimRules;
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

  /** Returns the keys of all objects of a kind. */
  public List<ObjectKey> keys(Kind kind) {
    List<ObjectKey> keys = new ArrayList<>();
    lists.forEach(
        (list, objects) -> {
          if (list.kind() == kind) {
            objects.keySet().forEach(name -> keys.add(kind.key(list.namespace(), name)));
          }
        });
    return keys;
  }

  /** Returns the Jobs whose templates name a gang. */
  List<JsonNode> jobsNaming(String namespace, String gang) {
    ObjectKey key = gangKey(namespace, gang);
    note(key);
    Map<String, JsonNode> jobs = lists.getOrDefault(key.list(), Map.of());
    return jobsByGang.get(key).stream().map(name -> requireNonNull(jobs.get(name))).toList();
  }

  /** No object has a slash in its name, so such keys can stand for other things that are read. */
  private static ObjectKey gangKey(String namespace, String gang) {
    return Kind.JOB.key(namespace, "/gang/" + gang.strip());
  }

  private static ObjectKey statusKey(ObjectKey key) {
    return key.kind().key(key.namespace(), key.name() + "/status");
  }

  /** Has the translation done again when an object's status changes too. */
  void followStatus(ObjectKey key) {
    note(statusKey(key));
  }

  /** The policy's levels, widest first. */
  List<String> levels() {
    note(LEVELS);
    return levels;
  }

  /** Returns the keys whose readers must be translated again. */
  public Set<ObjectKey> setLevels(List<String> next) {
    boolean same = next.equals(levels);
    levels = List.copyOf(next);
    return same ? Set.of() : Set.of(LEVELS);
  }

  /** Has the translation done again when an object changes. */
  public void note(ObjectKey key) {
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
   * Null removes it. Returns the keys whose readers must be translated again. A status changes far
   * more often than the rest, so that concerns only those that follow it. The phase of a claim or
   * volume concerns all.
   */
  public Set<ObjectKey> put(ObjectKey key, @Nullable JsonNode whole) {
    JsonNode object = whole == null ? null : Trimming.of(key.kind(), whole);
    Map<String, JsonNode> list = lists.computeIfAbsent(key.list(), unused -> new TreeMap<>());
    JsonNode before = object == null ? list.remove(key.name()) : list.put(key.name(), object);
    if (list.isEmpty()) {
      lists.remove(key.list());
    }
    if (before != null
        && object != null
        && terms(key.kind(), before).equals(terms(key.kind(), object))) {
      return before.path("status").equals(object.path("status"))
          ? Set.of()
          : Set.of(statusKey(key));
    }
    Set<ObjectKey> changed = new HashSet<>(List.of(key, key.list()));
    gangOf(key, before).filter(gang -> jobsByGang.remove(gang, key.name())).ifPresent(changed::add);
    gangOf(key, object).filter(gang -> jobsByGang.put(gang, key.name())).ifPresent(changed::add);
    return changed;
  }

  private static Optional<ObjectKey> gangOf(ObjectKey key, @Nullable JsonNode object) {
    return Optional.ofNullable(object)
        .filter(unused -> key.kind() == Kind.JOB)
        .map(job -> Values.annotation(job.at("/spec/template"), Keys.GANG))
        .filter(gang -> !gang.isEmpty())
        .map(gang -> gangKey(key.namespace(), gang));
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
