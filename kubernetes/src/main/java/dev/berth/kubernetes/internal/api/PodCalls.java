package dev.berth.kubernetes.internal.api;

import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The calls about one pod. Each names its UID, so that none reaches a later pod of its name. */
public record PodCalls(String namespace, String name, String uid) {
  private static final int MAX_TRIES = 5;

  /** The annotations reach the pod in the same write as its node. */
  public Api.Answer bind(Api api, String node, Map<String, String> annotations) {
    Map<String, Object> binding =
        Map.of(
            "apiVersion",
            "v1",
            "kind",
            "Binding",
            "metadata",
            Map.of("name", name, "uid", uid, "annotations", annotations),
            "target",
            Map.of("kind", "Node", "name", node));
    return api.call("POST", path() + "/binding", Json.text(binding));
  }

  /** Reads the pod, and returns whether it is known to be on this node. */
  public boolean isOn(Api api, String node) {
    Api.Answer answer = api.call("GET", path(), null);
    if (!answer.ok()) {
      return false;
    }
    JsonNode pod = Json.tree(answer.body());
    return pod.at("/metadata/uid").asString("").equals(uid)
        && pod.at("/spec/nodeName").asString("").equals(node);
  }

  public Api.Answer evict(Api api) {
    return evict(api, "");
  }

  /** Asks whether it could be evicted now, and changes nothing. */
  public Api.Answer evictDryRun(Api api) {
    return evict(api, "?dryRun=All");
  }

  private Api.Answer evict(Api api, String query) {
    Map<String, Object> eviction =
        Map.of(
            "apiVersion",
            "policy/v1",
            "kind",
            "Eviction",
            "metadata",
            Map.of("name", name, "namespace", namespace),
            "deleteOptions",
            Map.of("preconditions", Map.of("uid", uid)));
    return api.call("POST", path() + "/eviction" + query, Json.text(eviction));
  }

  public Api.Answer annotate(Api api, Map<String, String> annotations) {
    return patch(api, Map.of("metadata", Map.of("uid", uid, "annotations", annotations)));
  }

  /** An empty node takes a nomination back. */
  public Api.Answer nominate(Api api, String node) {
    Map<String, Object> patch =
        Map.of("metadata", Map.of("uid", uid), "status", Map.of("nominatedNodeName", node));
    return api.call("PATCH", path() + "/status", Json.text(patch));
  }

  /** Sets the condition as a binding does. */
  public Api.Answer markScheduled(Api api) {
    Map<String, @Nullable String> condition = new HashMap<>();
    condition.put("type", "PodScheduled");
    condition.put("status", "True");
    condition.put("reason", null);
    condition.put("message", null);
    Map<String, Object> patch =
        Map.of("metadata", Map.of("uid", uid), "status", Map.of("conditions", List.of(condition)));
    return api.call("PATCH", path() + "/status", Json.text(patch));
  }

  /** Tolerations can be added to, but the list is replaced as a whole. */
  public Api.Answer setTolerations(Api api, List<Toleration> all) {
    return patch(api, Map.of("metadata", Map.of("uid", uid), "spec", Map.of("tolerations", all)));
  }

  /** Takes an annotation off. */
  public Api.Answer removeAnnotation(Api api, String key) {
    return annotate(api, Collections.singletonMap(key, null));
  }

  /**
   * Takes a finalizer off and puts annotations on, in one write. It answers 404 for a pod that has
   * ended since the version given.
   */
  public Api.Answer removeFinalizer(
      Api api, @Nullable String version, String finalizer, Map<String, String> annotations) {
    return patchWhile(
        api,
        version,
        Map.of(
            "$deleteFromPrimitiveList/finalizers", List.of(finalizer), "annotations", annotations),
        pod -> !Set.of("Succeeded", "Failed").contains(pod.at("/status/phase").asString("")));
  }

  /**
   * Puts a finalizer back and takes an annotation off, in one write. It answers 404 for a pod that
   * has lost the annotation or been deleted since the version given.
   */
  public Api.Answer restoreFinalizer(
      Api api, @Nullable String version, String finalizer, String annotation) {
    return patchWhile(
        api,
        version,
        Map.of(
            "finalizers",
            List.of(finalizer),
            "annotations",
            Collections.singletonMap(annotation, null)),
        pod ->
            pod.at("/metadata/annotations").has(annotation)
                && !pod.path("metadata").hasNonNull("deletionTimestamp"));
  }

  /** Patches the metadata of this version, or of a later one that passes the test. */
  private Api.Answer patchWhile(
      Api api, @Nullable String version, Map<String, Object> change, Predicate<JsonNode> test) {
    Map<String, Object> metadata = new HashMap<>(change);
    metadata.put("uid", uid);
    if (version != null) {
      metadata.put("resourceVersion", version);
    }
    for (int tries = 1; ; tries++) {
      Api.Answer answer = patch(api, Map.of("metadata", metadata));
      if (answer.status() != 409 || tries == MAX_TRIES) {
        return answer;
      }
      Api.Answer read = api.call("GET", path(), null);
      if (!read.ok()) {
        return read;
      }
      JsonNode pod = Json.tree(read.body());
      if (!pod.at("/metadata/uid").asString("").equals(uid) || !test.test(pod)) {
        return new Api.Answer(404, "{}");
      }
      metadata.put("resourceVersion", pod.at("/metadata/resourceVersion").asString(""));
    }
  }

  public Api.Answer liftGate(Api api, String gate) {
    Map<String, Object> spec =
        Map.of("schedulingGates", List.of(Map.of("$patch", "delete", "name", gate)));
    return patch(api, Map.of("metadata", Map.of("uid", uid), "spec", spec));
  }

  /** What an Event about the pod refers to. */
  public ObjectReference reference() {
    return new ObjectReference("v1", null, "Pod", name, namespace, null, uid);
  }

  private Api.Answer patch(Api api, Map<String, Object> patch) {
    return api.call("PATCH", path(), Json.text(patch));
  }

  private String path() {
    return Api.path("api/v1", namespace, "pods", name);
  }
}
