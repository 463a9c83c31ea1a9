package dev.berth.kubernetes.internal.api;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.util.HashMap;
import java.util.Map;

/**
 * The ConfigMap that holds what pods cannot: usage history, and the last policy that worked. Only
 * the leader uses it. Not thread-safe.
 */
public final class StateMap {
  private final Api api;
  private final String namespace;
  private final String name;

  /** As last read or written. */
  private final Map<String, String> stored = new HashMap<>();

  private boolean failing;

  public StateMap(Api api, String namespace, String name) {
    this.api = api;
    this.namespace = namespace;
    this.name = name;
  }

  /**
   * Returns a key's value, which is empty text if there is none or we may not read it.
   *
   * @throws IllegalStateException if the API server fails
   */
  public String read(String key) {
    Api.Answer answer = api.call("GET", path(), null);
    checkState(
        answer.ok() || answer.status() == 403 || answer.status() == 404,
        "cannot read ConfigMap %s/%s: %s",
        namespace,
        name,
        answer.problem());
    // Another leader may have written any key since we last led.
    stored.clear();
    String value = answer.ok() ? Json.tree(answer.body()).path("data").path(key).asString("") : "";
    stored.put(key, value);
    return value;
  }

  /** Sets a key unless it has this value, and creates the map if need be. A failure is logged. */
  public void write(String key, String value) {
    if (value.equals(stored.get(key))) {
      return;
    }
    Map<String, String> data = Map.of(key, value);
    Api.Answer answer = api.call("PATCH", path(), Json.text(Map.of("data", data)));
    if (answer.status() == 404) {
      Map<String, Object> map =
          Map.of(
              "apiVersion",
              "v1",
              "kind",
              "ConfigMap",
              "metadata",
              Map.of("name", name),
              "data",
              data);
      answer = api.call("POST", "api/v1/namespaces/" + namespace + "/configmaps", Json.text(map));
    }
    if (answer.ok()) {
      stored.put(key, value);
    } else if (!failing) {
      Log.warn("cannot write ConfigMap %s/%s: %s".formatted(namespace, name, answer.problem()));
    }
    failing = !answer.ok();
  }

  /** What an Event about it refers to. */
  public ObjectReference reference() {
    return new ObjectReference("v1", null, "ConfigMap", name, namespace, null, null);
  }

  private String path() {
    return Api.path("api/v1", namespace, "configmaps", name);
  }
}
