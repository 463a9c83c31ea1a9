package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceRequest;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import dev.berth.kubernetes.internal.translate.Fields;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** The devices that a request may get. It is a value, since the library caches answers by it. */
record Selection(List<DeviceExpression> expressions, List<Tolerance> tolerations)
    implements Predicate<Device> {
  /** A request's toleration. An empty key or effect stands for any. */
  record Tolerance(String key, boolean anyValue, String value, String effect) {
    private static final Tolerance ANY = new Tolerance("", true, "", "");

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

  /**
   * What a request for all needs of each device: that it is tolerated, and none is yet to be
   * listed.
   */
  private record Usable(List<Tolerance> tolerations) implements Predicate<Device> {
    @Override
    public boolean test(Device device) {
      return tolerate(tolerations, device) && !DeviceAttributes.isBesideIncompletePool(device);
    }
  }

  @Override
  public boolean test(Device device) {
    return !DeviceAttributes.driver(device).isEmpty()
        && selects(expressions, device)
        && tolerate(tolerations, device);
  }

  private static boolean tolerate(List<Tolerance> tolerations, Device device) {
    return DeviceAttributes.taints(device).stream()
        .allMatch(taint -> tolerations.stream().anyMatch(it -> it.covers(taint)));
  }

  /** A device whose taint it does not tolerate is one of all, so it cannot do without that. */
  DeviceRequest takeAll(DeviceRequest request) {
    return request
        .all(new Usable(tolerations), "tolerated and in complete pools")
        .withPredicate(new Selection(expressions, List.of(Tolerance.ANY)));
  }

  /** Compiles an object's {@code selectors}, or throws {@link IllegalArgumentException}. */
  static List<DeviceExpression> compile(JsonNode object) {
    return object.path("selectors").valueStream().map(Selection::expression).toList();
  }

  private static DeviceExpression expression(JsonNode selector) {
    String text = selector.at("/cel/expression").asString("");
    try {
      return DeviceExpression.of(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "selector " + Fields.quoted(text) + " does not compile: " + e.getMessage(), e);
    }
  }

  /** Stops at the first that refuses, so that a class guards its requests' selectors. */
  static boolean selects(List<DeviceExpression> expressions, Device device) {
    Map<String, Object> variable = DeviceAttributes.variable(device);
    return expressions.stream().allMatch(expression -> expression.selects(variable));
  }
}
