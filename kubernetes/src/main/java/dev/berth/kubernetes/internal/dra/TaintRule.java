package dev.berth.kubernetes.internal.dra;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Device;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import dev.berth.kubernetes.internal.translate.Fields;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A DeviceTaintRule. Empty text selects any driver, pool, device or class. Only Kubernetes 1.34 and
 * earlier have the class and the expressions.
 */
record TaintRule(
    String driver,
    String pool,
    String device,
    String className,
    List<DeviceExpression> expressions,
    DeviceAttributes.DeviceTaint taint) {
  private static final List<String> FIELDS =
      List.of("driver", "pool", "device", "deviceClassName", "selectors");

  /**
   * Empty if it keeps no request away, as one without a selector does.
   *
   * @throws IllegalArgumentException if it is not valid
   */
  static Optional<TaintRule> of(JsonNode object) {
    JsonNode selector = object.at("/spec/deviceSelector");
    JsonNode taint = object.at("/spec/taint");
    checkArgument(taint.hasNonNull("effect"), "its taint has no effect, such as NoSchedule");
    for (String field : selector.propertyNames()) {
      // Passing over a condition would taint more than was meant. "all" is none.
      checkArgument(
          FIELDS.contains(field) || field.equals("all"),
          "deviceSelector has %s, which is none of %s",
          Fields.quoted(field),
          FIELDS);
    }
    return DeviceAttributes.DeviceTaint.of(taint)
        .filter(unused -> selector.isObject())
        .map(
            it ->
                new TaintRule(
                    selector.path("driver").asString(""),
                    selector.path("pool").asString(""),
                    selector.path("device").asString(""),
                    selector.path("deviceClassName").asString(""),
                    Selection.compile(selector),
                    it));
  }

  /** Returns it with its class's expressions before its own. Without a valid class it is void. */
  Optional<TaintRule> withClass(Function<String, Optional<JsonNode>> classes) {
    if (className.isEmpty()) {
      return Optional.of(this);
    }
    try {
      return classes
          .apply(className)
          .map(
              found ->
                  Stream.concat(
                          Selection.compile(found.path("spec")).stream(), expressions.stream())
                      .toList())
          .map(all -> new TaintRule(driver, pool, device, "", all, taint));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /** Takes a pool as {@code driver/pool}. */
  boolean concerns(String name) {
    int slash = name.indexOf('/');
    return (driver.isEmpty() || driver.equals(name.substring(0, slash)))
        && (pool.isEmpty() || pool.equals(name.substring(slash + 1)));
  }

  /**
   * Taints a device of a pool that it concerns. One on which an expression fails is not selected.
   */
  Device applyTo(Device listed) {
    try {
      return (device.isEmpty() || listed.name().endsWith("/" + device))
              && Selection.selects(expressions, listed)
          ? DeviceAttributes.tainted(listed, taint)
          : listed;
    } catch (IllegalArgumentException e) {
      return listed;
    }
  }
}
