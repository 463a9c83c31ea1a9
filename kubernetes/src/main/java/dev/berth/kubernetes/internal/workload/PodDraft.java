package dev.berth.kubernetes.internal.workload;

import com.google.common.hash.Hashing;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A pod that a controller would create. Drafts of one template share its spec until it changes. */
public final class PodDraft {
  private final String name;
  private final String namespace;
  private final Map<String, String> labels = new LinkedHashMap<>();
  private final Map<String, String> annotations = new LinkedHashMap<>();
  private PodMeta.Reference controller;
  private JsonNode spec;

  PodDraft(JsonNode owner, PodSet set, String name) {
    this.name = name;
    namespace = Values.text(owner, "/metadata/namespace");
    copy(set.template().at("/metadata/labels"), labels);
    copy(set.template().at("/metadata/annotations"), annotations);
    spec = set.template().path("spec");
    controller =
        new PodMeta.Reference(
            Values.text(owner, "/apiVersion"),
            Values.text(owner, "/kind"),
            Values.name(owner),
            Values.text(owner, "/metadata/uid"));
  }

  private static void copy(JsonNode from, Map<String, String> to) {
    from.forEachEntry((key, value) -> to.put(key, value.asString("")));
  }

  public String name() {
    return name;
  }

  public PodMeta meta() {
    return new PodMeta(labels, annotations, controller);
  }

  public JsonNode spec() {
    return spec;
  }

  PodDraft label(String key, Object value) {
    labels.put(key, value.toString());
    return this;
  }

  /** Empty text adds nothing. */
  PodDraft annotation(String key, Object value) {
    if (!value.toString().isEmpty()) {
      annotations.put(key, value.toString());
    }
    return this;
  }

  PodDraft controlledBy(String apiVersion, String kind, String owner) {
    controller = new PodMeta.Reference(apiVersion, kind, owner, "");
    return this;
  }

  /** Sets a field of the spec that the template leaves out. */
  PodDraft byDefault(String field, String value) {
    if (!value.isEmpty() && spec.isObject() && !spec.has(field)) {
      spec = ownSpec().put(field, value);
    }
    return this;
  }

  private ObjectNode ownSpec() {
    return spec.isObject() ? (ObjectNode) spec.deepCopy() : JsonNodeFactory.instance.objectNode();
  }

  /** Labels it with a hash of a name, as JobSet and LeaderWorkerSet do. */
  @SuppressWarnings("deprecation") // SHA-1 is those controllers' choice, and guards nothing.
  PodDraft hashLabel(String key, String of, boolean inNamespace) {
    String text = inNamespace ? namespace + "/" + of : of;
    return label(key, Hashing.sha1().hashString(text, StandardCharsets.UTF_8));
  }

  /** Keeps it out of the domains that hold pods with another value of one of its labels. */
  PodDraft apartFromOthers(String key, String level) {
    ObjectNode own = ownSpec();
    ObjectNode term =
        own.withArray(
                "/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution",
                JsonNode.OverwriteMode.ALL,
                true)
            .addObject()
            .put("topologyKey", level);
    var conditions = term.putObject("labelSelector").putArray("matchExpressions");
    conditions.addObject().put("key", key).put("operator", "Exists");
    conditions
        .addObject()
        .put("key", key)
        .put("operator", "NotIn")
        .putArray("values")
        .add(labels.getOrDefault(key, ""));
    spec = own;
    return this;
  }
}
