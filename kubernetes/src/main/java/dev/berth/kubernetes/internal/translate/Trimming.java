package dev.berth.kubernetes.internal.translate;

import dev.berth.kubernetes.internal.workload.Operators;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Leaves out the parts of an owner that nothing reads. They are most of its size. */
final class Trimming {
  private static final Set<Kind> BUILT_IN = Set.of(Kind.JOB, Kind.REPLICA_SET, Kind.STATEFUL_SET);
  private static final Set<String> UNREAD =
      Set.of(
          "managedFields",
          "kubectl.kubernetes.io/last-applied-configuration",
          "env",
          "envFrom",
          "args",
          "command",
          "volumeMounts",
          "livenessProbe",
          "readinessProbe",
          "startupProbe",
          "lifecycle",
          "securityContext");

  private Trimming() {}

  static JsonNode of(Kind kind, JsonNode object) {
    if (Operators.of(kind.group(), kind.kind()).isEmpty() || !object.isObject()) {
      return object;
    }
    ObjectNode copy = (ObjectNode) object.deepCopy();
    if (BUILT_IN.contains(kind)) {
      // No stand-in is ever made from these, and a cluster has many.
      retain(
          copy.path("metadata"),
          "namespace",
          "name",
          "uid",
          "annotations",
          "ownerReferences",
          "deletionTimestamp");
      retain(
          copy.path("spec"),
          "parallelism",
          "completions",
          "suspend",
          "replicas",
          "podManagementPolicy",
          "template");
      retain(copy.at("/spec/template"), "metadata");
      retain(copy.at("/spec/template/metadata"), "annotations");
      if (kind == Kind.JOB) {
        retain(copy.path("status"), "succeeded", "failedIndexes", "conditions");
        copy.at("/status/conditions").forEach(it -> retain(it, "type", "status"));
      } else {
        copy.remove("status");
      }
    }
    prune(copy);
    return copy;
  }

  private static void retain(JsonNode node, String... fields) {
    if (node instanceof ObjectNode object) {
      object.retain(fields);
    }
  }

  private static void prune(JsonNode node) {
    if (node instanceof ObjectNode object) {
      List<String> unread =
          UNREAD.stream()
              .filter(key -> object.path(key).isContainer() || key.contains("/"))
              .toList();
      object.remove(unread);
      if (object.path("volumes") instanceof ArrayNode volumes) {
        volumes.removeIf(volume -> !volume.has("persistentVolumeClaim"));
      }
    }
    node.forEach(Trimming::prune);
  }
}
