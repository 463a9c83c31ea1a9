package dev.berth.kubernetes.internal.api;

import com.google.common.net.UrlEscapers;
import dev.berth.kubernetes.internal.wire.Json;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** The calls about one node. */
public record NodeCalls(String name) {
  /** Adds or removes one NoSchedule taint. It fails if the node changes meanwhile. */
  public Api.Answer setTaint(Api api, String key, String value, boolean present) {
    String path = "api/v1/nodes/" + UrlEscapers.urlPathSegmentEscaper().escape(name);
    Api.Answer read = api.call("GET", path, null);
    if (!read.ok()) {
      return read;
    }
    JsonNode node = Json.tree(read.body());
    ArrayNode taints = JsonNodeFactory.instance.arrayNode();
    for (JsonNode taint : node.at("/spec/taints")) {
      if (!taint.path("key").asString("").equals(key)) {
        taints.add(taint);
      }
    }
    if (present) {
      taints.addObject().put("key", key).put("value", value).put("effect", "NoSchedule");
    }
    Map<String, Object> patch =
        Map.of(
            "metadata",
                Map.of("resourceVersion", node.at("/metadata/resourceVersion").asString("")),
            "spec", Map.of("taints", taints));
    return api.call(Api.MERGE_PATCH, path, Json.text(patch));
  }
}
