package dev.berth.kubernetes.internal.dra;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Translates one claim's {@code spec.devices}. */
final class ClaimRequests {
  private final DynamicResources resources;
  private final Predicate<String> mayUseNode;

  /** The requests for all devices, by the attribute without which they get none. */
  private final Map<String, List<String>> takingAll = new LinkedHashMap<>();

  private @Nullable String unsupported;
  private @Nullable String whyUnavailable;

  ClaimRequests(DynamicResources resources, Predicate<String> mayUseNode) {
    this.resources = resources;
    this.mayUseNode = mayUseNode;
  }

  /** What the claim needs that Berth lacks. */
  Optional<String> unsupported() {
    return Optional.ofNullable(unsupported);
  }

  /** Why the claim must wait. */
  Optional<String> whyUnavailable() {
    return Optional.ofNullable(whyUnavailable);
  }

  /** Throws {@link IllegalArgumentException} if the claim is not valid. */
  DeviceClaim translate(String name, JsonNode devices) {
    DeviceClaim claim =
        DeviceClaim.of(
            name,
            devices
                .path("requests")
                .valueStream()
                .map(this::request)
                .toArray(DeviceRequest[]::new));
    for (JsonNode constraint : devices.path("constraints")) {
      String[] requests =
          constraint
              .path("requests")
              .valueStream()
              .map(it -> it.asString(""))
              .toArray(String[]::new);
      checkArgument(
          constraint.hasNonNull("matchAttribute") || constraint.hasNonNull("distinctAttribute"),
          "a constraint has no matchAttribute or distinctAttribute; give one");
      claim =
          constraint.hasNonNull("matchAttribute")
              ? claim.matching(constraint.path("matchAttribute").asString(""), requests)
              : claim.distinct(constraint.path("distinctAttribute").asString(""), requests);
    }
    for (Map.Entry<String, List<String>> each : takingAll.entrySet()) {
      claim = claim.matching(each.getKey(), each.getValue().toArray(String[]::new));
    }
    return claim;
  }

  private DeviceRequest request(JsonNode stated) {
    String name = stated.path("name").asString("");
    List<String> lacking = new ArrayList<>();
    if (stated.hasNonNull("exactly")) {
      DeviceRequest request = option(name, name, stated.path("exactly"), lacking);
      lacking.forEach(what -> unsupported = what);
      return request;
    }
    checkArgument(
        !stated.path("firstAvailable").isEmpty(),
        "request %s has neither exactly nor firstAvailable; write it as resource.k8s.io/v1 does",
        Fields.quoted(name));
    List<DeviceRequest> options = new ArrayList<>();
    for (JsonNode option : stated.path("firstAvailable")) {
      String own = option.path("name").asString("");
      options.add(option(own, name + "/" + own, option, lacking));
    }
    if (lacking.size() == options.size()) {
      unsupported = lacking.get(0);
    }
    return DeviceRequest.firstAvailable(name, options);
  }

  private DeviceRequest option(String name, String path, JsonNode stated, List<String> lacking) {
    String mode = stated.path("allocationMode").asString("ExactCount");
    boolean all = mode.equals("All");
    checkArgument(
        all || mode.equals("ExactCount"),
        "allocationMode is %s; use ExactCount or All",
        Fields.quoted(mode));
    int count = all ? 1 : stated.path("count").asInt(stated.hasNonNull("count") ? 0 : 1);
    if (!stated.at("/capacity/requests").isEmpty()) {
      unsupported = "consumable capacity (capacity.requests)";
    }
    String className = stated.path("deviceClassName").asString("");
    ObjectKey key = Kind.DEVICE_CLASS.key("", className);
    JsonNode deviceClass = resources.get(key).orElse(null);
    if (deviceClass == null) {
      whyUnavailable = resources.missing(key);
      return DeviceRequest.of(name, count);
    }
    List<DeviceExpression> expressions =
        Stream.concat(
                deviceClass.at("/spec/selectors").valueStream(),
                stated.path("selectors").valueStream())
            .map(ClaimRequests::expression)
            .toList();
    Census census = resources.census(expressions);
    census.unsupported(all).ifPresent(lacking::add);
    census
        .failure(mayUseNode)
        .ifPresent(
            failure ->
                whyUnavailable = "a selector of request " + Fields.quoted(path) + " " + failure);
    List<Selection.Tolerance> tolerations =
        stated.path("tolerations").valueStream().map(Selection.Tolerance::of).toList();
    DeviceRequest request = census.request(name, count, className);
    if (all) {
      // A device that is tainted or not yet listed is one of all, so the node must not do without
      // it.
      takingAll
          .computeIfAbsent(
              tolerations.isEmpty() ? DeviceAttributes.UNTAINTED : DeviceAttributes.COMPLETE,
              unused -> new ArrayList<>())
          .add(path);
      tolerations = tolerations.isEmpty() ? List.of(Selection.Tolerance.ALL) : tolerations;
      request = request.all();
    }
    request = request.withPredicate(new Selection(expressions, tolerations));
    return stated.path("adminAccess").asBoolean(false) ? request.withAdminAccess() : request;
  }

  private static DeviceExpression expression(JsonNode selector) {
    String text = selector.at("/cel/expression").asString("");
    try {
      return DeviceExpression.of(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "selector "
              + Fields.quoted(text)
              + " does not compile: "
              + e.getMessage()
              + "; correct it",
          e);
    }
  }
}
