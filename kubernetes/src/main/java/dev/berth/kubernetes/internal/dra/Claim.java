package dev.berth.kubernetes.internal.dra;

import com.google.common.primitives.Longs;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.Selector;
import dev.berth.kubernetes.internal.api.ClaimCalls;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Selectors;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * A ResourceClaim.
 *
 * @param devices its {@code spec.devices}
 * @param allocation a missing node unless it is allocated
 * @param reservedFor the UIDs of its consumers
 * @param finalized whether it has the finalizer, without which no controller clears its allocation
 * @param owned whether it has an owner, with which it is deleted
 */
record Claim(
    ClaimCalls calls,
    String version,
    JsonNode devices,
    JsonNode allocation,
    Set<String> reservedFor,
    boolean deleted,
    boolean finalized,
    boolean owned) {
  static Claim of(ObjectKey key, JsonNode object) {
    JsonNode metadata = object.path("metadata");
    return new Claim(
        new ClaimCalls(key.namespace(), key.name(), metadata.path("uid").asString("")),
        metadata.path("resourceVersion").asString(""),
        object.at("/spec/devices"),
        object.at("/status/allocation"),
        object
            .at("/status/reservedFor")
            .valueStream()
            .map(it -> it.path("uid").asString(""))
            .collect(Collectors.toSet()),
        metadata.hasNonNull("deletionTimestamp"),
        ClaimCalls.hasFinalizer(object),
        !metadata.path("ownerReferences").isEmpty());
  }

  /** The answer to a write is often ahead of the watch. */
  boolean isOlderThan(Claim other) {
    Long own = Longs.tryParse(version);
    Long others = Longs.tryParse(other.version);
    return calls.equals(other.calls) && own != null && others != null && own < others;
  }

  boolean isAllocated() {
    return allocation.isObject();
  }

  /** Whether its devices come free once its pods have gone. */
  boolean isFreedAfterUse() {
    return finalized || owned;
  }

  /** The devices that it keeps from other claims. */
  Set<String> occupied() {
    return occupied(allocation);
  }

  static Set<String> occupied(JsonNode allocation) {
    return allocation
        .at("/devices/results")
        .valueStream()
        .filter(it -> !isAdmin(it) && !it.hasNonNull("shareID"))
        .map(ClaimCalls::deviceOf)
        .collect(Collectors.toSet());
  }

  /** Its devices, as the claim of this name in a pod has them. */
  List<AllocatedDevice> allocated(String name, boolean withAdminAccess) {
    return allocation
        .at("/devices/results")
        .valueStream()
        .filter(result -> withAdminAccess || !isAdmin(result))
        .map(
            result ->
                AllocatedDevice.of(
                    name,
                    result.path("request").asString(""),
                    Device.of(ClaimCalls.deviceOf(result))))
        .toList();
  }

  private static boolean isAdmin(JsonNode result) {
    return result.path("adminAccess").asBoolean(false);
  }

  /** The nodes that reach its devices. */
  List<Selector> reach() {
    return !allocation.hasNonNull("nodeSelector")
        ? List.of(Selector.any())
        : allocation.at("/nodeSelector/nodeSelectorTerms").valueStream().map(Claim::term).toList();
  }

  private static Selector term(JsonNode stated) {
    try {
      return Selectors.of(Json.as(stated, NodeSelectorTerm.class));
    } catch (RuntimeException e) {
      return Selector.none();
    }
  }

  /** The node that its allocation names, as one of local devices does. */
  Optional<String> node() {
    JsonNode field = allocation.at("/nodeSelector/nodeSelectorTerms/0/matchFields/0");
    return Optional.of(field.at("/values/0").asString(""))
        .filter(name -> !name.isBlank() && field.path("operator").asString("").equals("In"));
  }
}
