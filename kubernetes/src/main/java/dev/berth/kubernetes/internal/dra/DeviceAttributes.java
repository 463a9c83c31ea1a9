package dev.berth.kubernetes.internal.dra;

import com.google.common.base.Splitter;
import dev.berth.core.model.Device;
import dev.berth.kubernetes.internal.cel.Amount;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import dev.berth.kubernetes.internal.cel.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/**
 * Keeps all that a slice says of a device among the library's attributes, so that a selector is a
 * pure function of the device. A value starts with its type, which a constraint then compares too.
 * The keys that are no attributes in Kubernetes have a space, as no name there has.
 */
final class DeviceAttributes {
  private static final String INCOMPLETE = "beside an incomplete pool";
  private static final String DRIVER = "its driver";
  private static final String SHARED = "allows sharing";
  private static final String CAPACITY = "capacity ";
  private static final String TAINT = "taint ";
  private static final List<String> TYPES = List.of("int", "bool", "string", "version");

  /** A taint that keeps requests away. */
  record DeviceTaint(String effect, String key, String value) {
    /** Any other effect only informs. */
    static Optional<DeviceTaint> of(JsonNode stated) {
      return Optional.of(stated.path("effect").asString(""))
          .filter(Set.of("NoSchedule", "NoExecute")::contains)
          .map(
              effect ->
                  new DeviceTaint(
                      effect, stated.path("key").asString(""), stated.path("value").asString("")));
    }
  }

  private DeviceAttributes() {}

  static Device read(String name, String driver, JsonNode stated) {
    Map<String, String> all = new TreeMap<>(Map.of(DRIVER, driver));
    stated
        .path("attributes")
        .forEachEntry(
            (key, value) ->
                TYPES.stream()
                    .filter(value::hasNonNull)
                    .forEach(
                        type ->
                            all.put(
                                qualified(driver, key),
                                type + ":" + value.path(type).asString(""))));
    stated
        .path("capacity")
        .forEachEntry(
            (key, value) ->
                all.put(
                    CAPACITY + qualified(driver, key),
                    "quantity:" + value.path("value").asString("0")));
    if (stated.path("allowMultipleAllocations").asBoolean(false)) {
      all.put(SHARED, "");
    }
    Device device = Device.of(name);
    for (Map.Entry<String, String> each : all.entrySet()) {
      device = device.withAttribute(each.getKey().intern(), each.getValue().intern());
    }
    for (JsonNode taint : stated.path("taints")) {
      Optional<DeviceTaint> barring = DeviceTaint.of(taint);
      device = barring.isPresent() ? tainted(device, barring.get()) : device;
    }
    return device;
  }

  static Device tainted(Device device, DeviceTaint taint) {
    return device.withAttribute(
        TAINT + device.attributes().size(), String.join(" ", taint.effect, taint.key, taint.value));
  }

  private static String qualified(String driver, String name) {
    return name.contains("/") ? name : driver + "/" + name;
  }

  /** Empty for a card that only a device plugin has. */
  static String driver(Device device) {
    return device.attributes().getOrDefault(DRIVER, "");
  }

  /** Returns an attribute of the driver's own domain as text. */
  static Optional<String> attribute(Device device, String name) {
    return text(device, qualified(driver(device), name));
  }

  static Optional<String> capacity(Device device, String name) {
    return text(device, CAPACITY + qualified(driver(device), name));
  }

  private static Optional<String> text(Device device, String key) {
    return Optional.ofNullable(device.attributes().get(key))
        .map(value -> value.substring(value.indexOf(':') + 1));
  }

  static List<DeviceTaint> taints(Device device) {
    return device.attributes().entrySet().stream()
        .filter(each -> each.getKey().startsWith(TAINT))
        .map(each -> Splitter.on(' ').limit(3).splitToList(each.getValue()))
        .map(parts -> new DeviceTaint(parts.get(0), parts.get(1), parts.get(2)))
        .toList();
  }

  /** Marks a device of a node that has an incomplete or invalid pool. */
  static Device besideIncompletePool(Device device) {
    return device.withAttribute(INCOMPLETE, "");
  }

  static boolean isBesideIncompletePool(Device device) {
    return device.attributes().containsKey(INCOMPLETE);
  }

  /** Returns the device as selectors see it. */
  static Map<String, Object> variable(Device device) {
    Map<String, Map<String, Object>> attributes = new HashMap<>();
    Map<String, Map<String, Object>> capacity = new HashMap<>();
    device
        .attributes()
        .forEach(
            (key, value) -> {
              int slash = key.indexOf('/');
              if (slash >= 0) {
                boolean isCapacity = key.startsWith(CAPACITY);
                (isCapacity ? capacity : attributes)
                    .computeIfAbsent(
                        key.substring(isCapacity ? CAPACITY.length() : 0, slash),
                        unused -> new HashMap<>())
                    .put(key.substring(slash + 1), typed(value));
              }
            });
    return DeviceExpression.device(
        driver(device), attributes, capacity, device.attributes().containsKey(SHARED));
  }

  private static Object typed(String value) {
    int colon = value.indexOf(':');
    String text = value.substring(colon + 1);
    return switch (value.substring(0, colon)) {
      case "int" -> Long.valueOf(text);
      case "bool" -> Boolean.valueOf(text);
      case "version" -> Version.parse(text);
      case "quantity" -> Amount.parse(text);
      default -> text;
    };
  }
}
