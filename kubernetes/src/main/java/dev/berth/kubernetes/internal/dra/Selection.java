package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.Device;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** The devices that a request may get. It is a value, since the library caches answers by it. */
record Selection(List<DeviceExpression> expressions, List<Tolerance> tolerations)
    implements Predicate<Device> {
  /** A request's toleration. An empty key or effect stands for any. */
  record Tolerance(String key, boolean anyValue, String value, String effect) {
    static final Tolerance ALL = new Tolerance("", true, "", "");

    static Tolerance of(JsonNode stated) {
      return new Tolerance(
          stated.path("key").asString(""),
          stated.path("operator").asString("").equals("Exists"),
          stated.path("value").asString(""),
          stated.path("effect").asString(""));
    }

    boolean covers(DeviceAttributes.DeviceTaint taint) {
      return (key.isEmpty() || key.equals(taint.key()))
          && (effect.isEmpty() || effect.equals(taint.effect()))
          && (anyValue || value.equals(taint.value()));
    }
  }

  @Override
  public boolean test(Device device) {
    return !DeviceAttributes.driver(device).isEmpty()
        && selects(expressions, device)
        && DeviceAttributes.taints(device).stream()
            .allMatch(taint -> tolerations.stream().anyMatch(it -> it.covers(taint)));
  }

  /** Stops at the first that refuses, so that a class guards its requests' selectors. */
  static boolean selects(List<DeviceExpression> expressions, Device device) {
    Map<String, Object> variable = DeviceAttributes.variable(device);
    return expressions.stream().allMatch(expression -> expression.selects(variable));
  }
}
