package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Selector;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.wire.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Writes a plan's devices as a claim's {@code status.allocation}. */
final class Allocations {
  private Allocations() {}

  static JsonNode of(
      Claim claim, List<AllocatedDevice> devices, String node, DynamicResources resources) {
    Map<String, JsonNode> options = options(claim.devices());
    ObjectNode allocation = JsonNodeFactory.instance.objectNode();
    ObjectNode written = allocation.putObject("devices");
    for (AllocatedDevice each : devices) {
      written
          .withArrayProperty("results")
          .add(
              result(
                  each,
                  options.getOrDefault(each.request(), JsonNodeFactory.instance.missingNode())));
    }
    options.keySet().retainAll(devices.stream().map(AllocatedDevice::request).toList());
    options.forEach(
        (request, option) ->
            resources
                .get(Kind.DEVICE_CLASS.key("", option.path("deviceClassName").asString("")))
                .stream()
                .flatMap(deviceClass -> deviceClass.at("/spec/config").valueStream())
                .forEach(
                    config ->
                        addConfig(written, "FromClass", config).putArray("requests").add(request)));
    for (JsonNode config : claim.devices().path("config")) {
      if (config.path("requests").isEmpty()
          || config
              .path("requests")
              .valueStream()
              .anyMatch(
                  named ->
                      options.keySet().stream()
                          .anyMatch(
                              chosen -> (chosen + "/").startsWith(named.asString("") + "/")))) {
        addConfig(written, "FromClaim", config);
      }
    }
    if (!devices.isEmpty()) {
      Map<String, Object> field =
          Map.of("key", Selector.NODE_NAME, "operator", "In", "values", List.of(node));
      allocation.set(
          "nodeSelector",
          Json.treeOf(Map.of("nodeSelectorTerms", List.of(Map.of("matchFields", List.of(field))))));
    }
    return allocation;
  }

  /** By {@code request} or {@code request/alternative}. */
  private static Map<String, JsonNode> options(JsonNode devices) {
    Map<String, JsonNode> options = new LinkedHashMap<>();
    for (JsonNode request : devices.path("requests")) {
      String name = request.path("name").asString("");
      options.put(name, request.path("exactly"));
      request
          .path("firstAvailable")
          .forEach(option -> options.put(name + "/" + option.path("name").asString(""), option));
    }
    return options;
  }

  private static ObjectNode result(AllocatedDevice allocated, JsonNode option) {
    // Only a pool's name can have slashes.
    String name = allocated.device().name();
    ObjectNode result =
        JsonNodeFactory.instance
            .objectNode()
            .put("request", allocated.request())
            .put("driver", name.substring(0, name.indexOf('/')))
            .put("pool", name.substring(name.indexOf('/') + 1, name.lastIndexOf('/')))
            .put("device", name.substring(name.lastIndexOf('/') + 1));
    if (option.path("adminAccess").asBoolean(false)) {
      result.put("adminAccess", true);
    }
    if (!option.path("tolerations").isEmpty()) {
      result.set("tolerations", option.path("tolerations"));
    }
    return result;
  }

  private static ObjectNode addConfig(ObjectNode devices, String source, JsonNode config) {
    ObjectNode entry = devices.withArrayProperty("config").addObject().put("source", source);
    config.forEachEntry(entry::set);
    return entry;
  }
}
