package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.Device;
import dev.berth.core.model.Resources;
import dev.berth.kubernetes.internal.cel.Amount;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * A ResourceSlice.
 *
 * @param pool as {@code driver/pool}
 * @param node empty unless it is of one node
 * @param counters by {@code set/counter}, in thousandths
 */
record Slice(
    String name,
    String pool,
    long generation,
    long slicesInPool,
    String node,
    List<Entry> devices,
    Map<String, Long> counters) {
  /**
   * A device, named {@code driver/pool/device}.
   *
   * @param unsupported what it needs that Berth lacks, or empty text
   */
  record Entry(Device device, String node, Map<String, Long> consumes, String unsupported) {}

  static Slice of(String name, JsonNode object) {
    JsonNode spec = object.path("spec");
    String driver = spec.path("driver").asString("");
    String pool = driver + "/" + spec.at("/pool/name").asString("");
    String node = spec.path("nodeName").asString("");
    return new Slice(
        name,
        pool,
        spec.at("/pool/generation").asLong(0),
        spec.at("/pool/resourceSliceCount").asLong(1),
        node,
        spec.path("devices")
            .valueStream()
            .map(device -> entry(driver, pool, node, device))
            .toList(),
        counters(spec.path("sharedCounters"), "name"));
  }

  private static Entry entry(String driver, String pool, String nodeOfSlice, JsonNode stated) {
    Device device =
        DeviceAttributes.read(pool + "/" + stated.path("name").asString(""), driver, stated);
    String node = stated.path("nodeName").asString(nodeOfSlice);
    String unsupported = "";
    if (node.isEmpty()) {
      unsupported = "devices that are not local to one node";
    } else if (stated.path("allowMultipleAllocations").asBoolean(false)) {
      unsupported = "devices with allowMultipleAllocations";
    } else if (!stated.path("bindingConditions").isEmpty()) {
      unsupported = "devices with bindingConditions";
    }
    return new Entry(
        NvidiaCards.classified(device),
        node,
        counters(stated.path("consumesCounters"), "counterSet"),
        unsupported);
  }

  private static Map<String, Long> counters(JsonNode sets, String nameField) {
    Map<String, Long> counters = new HashMap<>();
    for (JsonNode set : sets) {
      set.path("counters")
          .forEachEntry(
              (name, counter) ->
                  counters.put(
                      set.path(nameField).asString("") + "/" + name,
                      thousandths(counter.path("value").asString("0"))));
    }
    return Map.copyOf(counters);
  }

  private static long thousandths(String quantity) {
    return Amount.parse(quantity)
        .value()
        .movePointRight(3)
        .max(BigDecimal.ZERO)
        .min(BigDecimal.valueOf(Resources.MAX))
        .longValue();
  }
}
