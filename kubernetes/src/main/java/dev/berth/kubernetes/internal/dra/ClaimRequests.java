package dev.berth.kubernetes.internal.dra;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Translates one claim's {@code spec.devices}. */
final class ClaimRequests {
  private final DynamicResources resources;
  private final Predicate<String> mayUseNode;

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
    List<DeviceExpression> expressions = expressions(deviceClass, stated);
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
    Selection selection = new Selection(expressions, tolerations);
    request = all ? selection.takeAll(request) : request.withPredicate(selection);
    return stated.path("adminAccess").asBoolean(false) ? request.withAdminAccess() : request;
  }

  private static List<DeviceExpression> expressions(JsonNode deviceClass, JsonNode request) {
    try {
      return Stream.of(deviceClass.path("spec"), request)
          .flatMap(each -> Selection.compile(each).stream())
          .toList();
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(e.getMessage() + "; correct it", e);
    }
  }
}
