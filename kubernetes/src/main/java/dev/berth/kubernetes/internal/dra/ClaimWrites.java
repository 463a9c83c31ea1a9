package dev.berth.kubernetes.internal.dra;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Placement;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Works out the writes to a planned pod's claims, and checks that the plan still suits them. */
public final class ClaimWrites {
  /** A pod, and the place that it is about to start on. */
  public record Plan(Pod source, Placement placement) {}

  private final DynamicResources resources;
  private final Claims claims;
  private final Plan plan;
  private final Function<String, Optional<Plan>> plans;
  private final List<ClaimWrite> writes = new ArrayList<>();
  private final Map<ObjectKey, ClaimState.Assumption> assumptions = new LinkedHashMap<>();
  private String problem = "";

  private ClaimWrites(
      DynamicResources resources, Plan plan, Function<String, Optional<Plan>> plans) {
    this.resources = resources;
    this.claims = resources.claims();
    this.plan = plan;
    this.plans = plans;
  }

  /**
   * Unless there is a {@link #problem}, the claims are from now on expected to get these devices.
   *
   * @param plans those of other pods, one of which may have a shared claim's devices
   */
  public static ClaimWrites begin(
      DynamicResources resources, Plan plan, Function<String, Optional<Plan>> plans) {
    ClaimWrites result = new ClaimWrites(resources, plan, plans);
    for (ClaimRef ref : ClaimRef.of(plan.source)) {
      ref.claim()
          .map(result::add)
          .orElse(Optional.of("does not exist"))
          .ifPresent(
              why -> result.problem = "resource claim " + Fields.quoted(ref.name()) + " " + why);
    }
    if (result.problem.isEmpty()) {
      result.assumptions.forEach(result.claims::assume);
    }
    return result;
  }

  /** Why the plan cannot be carried out, or empty text. */
  public String problem() {
    return problem;
  }

  public List<ClaimWrite> writes() {
    return List.copyOf(writes);
  }

  private Optional<String> add(ObjectKey key) {
    ClaimState state = claims.state(key);
    Claim claim = state.claim;
    if (claim == null) {
      return Optional.of("does not exist");
    }
    return claims
        .whyUnusable(key, claim, plan.source.getMetadata().getUid())
        .or(() -> claim.isAllocated() ? follow(key, claim) : allocate(key, state, claim));
  }

  private Optional<String> follow(ObjectKey key, Claim claim) {
    writes.add(new ClaimWrite(key, claim.calls(), claim.allocation(), false));
    return resources
            .node(node())
            .filter(node -> claim.reach().stream().anyMatch(term -> term.matches(node)))
            .isPresent()
        ? Optional.empty()
        : Optional.of("has been allocated on another node");
  }

  private Optional<String> allocate(ObjectKey key, ClaimState state, Claim claim) {
    Plan first = claims.allocator(state).flatMap(user -> plans.apply(user.pod())).orElse(null);
    DeviceClaim asked = first == null ? null : askedBy(first, key);
    if (first == null || asked == null || !first.placement.node().equals(node())) {
      return Optional.of("has no devices planned on this node");
    }
    List<AllocatedDevice> devices =
        first.placement.devices().stream().filter(it -> it.claim().equals(asked.name())).toList();
    if (!areStillOffered(devices, asked)) {
      return Optional.of("was planned with a device that has since gone or changed");
    }
    JsonNode allocation = Allocations.of(claim, devices, node(), resources);
    Set<String> occupied = Claim.occupied(allocation);
    writes.add(new ClaimWrite(key, claim.calls(), allocation, true));
    assumptions.put(key, new ClaimState.Assumption(first.placement.pod().name(), occupied));
    return claims.conflict(key, occupied);
  }

  private static @Nullable DeviceClaim askedBy(Plan plan, ObjectKey key) {
    return ClaimRef.of(plan.source).stream()
        .filter(ref -> ref.claim().equals(Optional.of(key)))
        .flatMap(
            ref ->
                plan.placement.pod().deviceClaims().stream()
                    .filter(claim -> claim.name().equals(ref.name())))
        .findFirst()
        .orElse(null);
  }

  private boolean areStillOffered(List<AllocatedDevice> planned, DeviceClaim asked) {
    Map<String, DeviceRequest> options = new HashMap<>();
    for (DeviceRequest request : asked.requests()) {
      options.put(request.name(), request);
      request
          .alternatives()
          .forEach(option -> options.put(request.name() + "/" + option.name(), option));
    }
    return planned.stream()
        .collect(
            Collectors.groupingBy(
                AllocatedDevice::request,
                Collectors.mapping(it -> it.device().name(), Collectors.toSet())))
        .entrySet()
        .stream()
        .allMatch(each -> suit(each.getValue(), requireNonNull(options.get(each.getKey()))));
  }

  private boolean suit(Set<String> planned, DeviceRequest option) {
    try {
      List<Device> matching =
          resources
              .pools()
              .devicesOf(node())
              .filter(it -> option.takesAll() || planned.contains(it.name()))
              .filter(option::accepts)
              .toList();
      return matching.stream().map(Device::name).collect(Collectors.toSet()).equals(planned)
          && option.usable().map(matching.stream()::allMatch).orElse(true);
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  private String node() {
    return plan.placement.node();
  }
}
