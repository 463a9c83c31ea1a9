package dev.berth.kubernetes.internal.api;

import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The calls about one pod. Each names its UID, so that none reaches a later pod of its name. */
public record PodCalls(String namespace, String name, String uid) {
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

  /** Tolerations can be added to, but the list is replaced as a whole. */
  public Api.Answer setTolerations(Api api, List<Toleration> all) {
    return patch(api, Map.of("metadata", Map.of("uid", uid), "spec", Map.of("tolerations", all)));
  }

  /** Takes a finalizer off, and in the same write puts a mark on that says so. */
  public Api.Answer removeFinalizer(Api api, String finalizer, String mark) {
    Map<String, Object> metadata =
        Map.of(
            "uid", uid,
            "$deleteFromPrimitiveList/finalizers", List.of(finalizer),
            "annotations", Map.of(mark, "true"));
    return patch(api, Map.of("metadata", metadata));
  }

  /** Undoes {@link #removeFinalizer}. The server refuses this once the pod is being deleted. */
  public Api.Answer restoreFinalizer(Api api, String finalizer, String mark) {
    Map<String, Object> metadata =
        Map.of(
            "uid", uid,
            "finalizers", List.of(finalizer),
            "annotations", Collections.singletonMap(mark, null));
    return patch(api, Map.of("metadata", metadata));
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
