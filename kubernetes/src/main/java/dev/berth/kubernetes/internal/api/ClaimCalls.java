package dev.berth.kubernetes.internal.api;

import dev.berth.kubernetes.internal.wire.Json;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * The calls about one ResourceClaim. Each write names the version that it has read. An answer that
 * is ok holds the claim as it then is.
 */
public record ClaimCalls(String namespace, String name, String uid) {
  /** Only with this does the controller clear an allocation once its pods have ended. */
  private static final String FINALIZER = "resource.kubernetes.io/delete-protection";

  /** The pods of a shared claim write at the same time, and in each round one of them wins. */
  private static final int TRIES = 40;

  private static final int CONFLICT = 409;

  public static boolean hasFinalizer(JsonNode claim) {
    return claim
        .at("/metadata/finalizers")
        .valueStream()
        .anyMatch(it -> it.asString("").equals(FINALIZER));
  }

  /** Names the device of an allocation's result as {@code driver/pool/device}. */
  public static String deviceOf(JsonNode result) {
    return String.join(
        "/",
        result.path("driver").asString(""),
        result.path("pool").asString(""),
        result.path("device").asString(""));
  }

  /** Whether a claim has this allocation's devices, and is reserved for the pod. */
  public static boolean isReserved(JsonNode claim, PodCalls pod, JsonNode allocation) {
    return has(claim, allocation)
        && othersThan(pod, claim).size() < claim.at("/status/reservedFor").size();
  }

  private static boolean has(JsonNode claim, JsonNode allocation) {
    JsonNode present = claim.at("/status/allocation");
    return present.isObject() && devicesOf(present).equals(devicesOf(allocation));
  }

  private static Set<String> devicesOf(JsonNode allocation) {
    return allocation
        .at("/devices/results")
        .valueStream()
        .map(ClaimCalls::deviceOf)
        .collect(Collectors.toSet());
  }

  private static ArrayNode othersThan(PodCalls pod, JsonNode claim) {
    return JsonNodeFactory.instance
        .arrayNode()
        .addAll(
            claim
                .at("/status/reservedFor")
                .valueStream()
                .filter(it -> !it.path("uid").asString("").equals(pod.uid()))
                .toList());
  }

  /**
   * Reserves it for a pod, and if {@code isNew}, allocates it in the same write. It leaves a claim
   * that is being deleted or is allocated otherwise, so check that the answer {@link #isReserved}.
   */
  public Api.Answer reserve(Api api, PodCalls pod, JsonNode allocation, boolean isNew) {
    return update(
        api,
        read -> {
          JsonNode claim = Json.tree(read.body());
          boolean allocates = isNew && !claim.at("/status/allocation").isObject();
          if (claim.path("metadata").hasNonNull("deletionTimestamp")
              || isReserved(claim, pod, allocation)
              || !(allocates || has(claim, allocation))) {
            return read;
          }
          if (allocates && !hasFinalizer(claim)) {
            ObjectNode patch = patchOf(versionOf(claim));
            patch
                .withObjectProperty("metadata")
                .putArray("finalizers")
                .addAll(claim.at("/metadata/finalizers").valueStream().toList())
                .add(FINALIZER);
            Api.Answer finalized = api.call(Api.MERGE_PATCH, path(), Json.text(patch));
            if (!finalized.ok()) {
              return finalized;
            }
            claim = Json.tree(finalized.body());
          }
          ArrayNode consumers = othersThan(pod, claim);
          consumers
              .addObject()
              .put("resource", "pods")
              .put("name", pod.name())
              .put("uid", pod.uid());
          return patchStatus(
              api,
              versionOf(claim),
              allocates
                  ? Map.of("allocation", allocation, "reservedFor", consumers)
                  : Map.of("reservedFor", consumers));
        });
  }

  /**
   * Takes a pod's reservation back. With the last one the allocation goes too, as the controller
   * has it.
   */
  public Api.Answer unreserve(Api api, PodCalls pod) {
    return update(
        api,
        read -> {
          JsonNode claim = Json.tree(read.body());
          ArrayNode others = othersThan(pod, claim);
          if (others.size() == claim.at("/status/reservedFor").size()) {
            return read;
          }
          return others.isEmpty() && hasFinalizer(claim)
              ? release(api, versionOf(claim))
              : patchStatus(api, versionOf(claim), Map.of("reservedFor", others));
        });
  }

  /** Clears its allocation, unless it has changed since this version. */
  public Api.Answer release(Api api, String version) {
    return patchStatus(
        api,
        version,
        JsonNodeFactory.instance
            .objectNode()
            .putNull("allocation")
            .putNull("reservedFor")
            .putNull("devices"));
  }

  private Api.Answer update(Api api, Function<Api.Answer, Api.Answer> write) {
    for (int tries = 1; ; tries++) {
      Api.Answer read = api.call("GET", path(), null);
      if (!read.ok()) {
        return read;
      }
      if (!Json.tree(read.body()).at("/metadata/uid").asString("").equals(uid)) {
        return new Api.Answer(
            404, Json.text(Map.of("message", "another claim has taken its name")));
      }
      Api.Answer written = write.apply(read);
      if (written.status() != CONFLICT || tries == TRIES) {
        return written;
      }
    }
  }

  private Api.Answer patchStatus(Api api, String version, Object status) {
    return api.call(
        Api.MERGE_PATCH,
        path() + "/status",
        Json.text(patchOf(version).set("status", Json.treeOf(status))));
  }

  private static ObjectNode patchOf(String version) {
    ObjectNode patch = JsonNodeFactory.instance.objectNode();
    patch.putObject("metadata").put("resourceVersion", version);
    return patch;
  }

  private static String versionOf(JsonNode claim) {
    return claim.at("/metadata/resourceVersion").asString("");
  }

  private String path() {
    return Api.path("apis/resource.k8s.io/v1", namespace, "resourceclaims", name);
  }
}
