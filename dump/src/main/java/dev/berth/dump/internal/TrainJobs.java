package dev.berth.dump.internal;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.workload.Values;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes the JobSet of one of Kubeflow Trainer's TrainJobs, from its runtime. */
final class TrainJobs {
  private static final String STEP = "trainer.kubeflow.org/trainjob-ancestor-step";
  private static final String NODE = "node";

  private TrainJobs() {}

  static boolean is(Item item) {
    return item.kind().equals("TrainJob") && item.group().equals("trainer.kubeflow.org");
  }

  static ObjectNode jobSet(Item item, Catalog catalog) {
    JsonNode spec = item.tree().path("spec");
    for (String field : List.of("podSpecOverrides", "runtimePatches")) {
      if (!spec.path(field).isEmpty()) {
        throw item.error(
            "spec." + field, "is not supported; give the JobSet that it makes instead");
      }
    }
    String name = Values.text(spec, "/runtimeRef/name");
    boolean local = Values.text(spec, "/runtimeRef/kind").equals("TrainingRuntime");
    JsonNode runtime =
        catalog
            .runtime(local ? item.namespace() : "", name)
            .orElseThrow(
                () ->
                    item.error(
                        "spec.runtimeRef.name",
                        "\"%s\" is not known; add the runtime to this file, or %s to the dump"
                            .formatted(
                                Ascii.truncate(name, 80, "..."),
                                local ? "trainingruntimes" : "clustertrainingruntimes")));
    ObjectNode jobSet = Owners.owner(item, Kind.JOB_SET, runtime.at("/spec/template"));
    JsonNode topology = runtime.at("/spec/podGroupPolicy/volcano/networkTopology");
    if (!topology.isEmpty()) {
      checkArgument(
          !topology.has("highestTierName"),
          "its runtime's highestTierName is not supported; use highestTierAllowed");
      mapping(mapping(jobSet, "metadata"), "annotations")
          .put("volcano.sh/network-topology-mode", topology.path("mode").asString("hard"))
          .put(
              "volcano.sh/network-topology-highest-tier",
              topology.path("highestTierAllowed").asString("1"));
    }
    int nodes =
        Values.count(
            item.tree(),
            "/spec/trainer/numNodes",
            Values.count(runtime, "/spec/mlPolicy/numNodes", 1));
    JsonNode mpi = runtime.at("/spec/mlPolicy/mpi");
    boolean launcherIsNode = Values.flag(mpi, "/runLauncherAsNode");
    for (JsonNode each : jobSet.at("/spec/replicatedJobs")) {
      String role = Values.text(each, "/name");
      boolean trainer =
          each.at("/template/metadata/labels").path(STEP).asString("").equals("trainer");
      boolean isNode = mpi.isMissingNode() ? trainer : role.equals(NODE);
      ObjectNode job = mapping(mapping(each, "template"), "spec");
      if (isNode) {
        int count = launcherIsNode ? Math.max(1, nodes - 1) : nodes;
        job.put("parallelism", count).put("completions", count);
      }
      ObjectNode template = mapping(job, "template");
      if (isNode || (trainer && launcherIsNode)) {
        giveResources(template, spec.at("/trainer/resourcesPerNode"));
      }
      for (JsonNode change : spec.path("podTemplateOverrides")) {
        if (change.path("targetJobs").findValuesAsString("name").contains(role)) {
          override(template, change);
        }
      }
    }
    return jobSet;
  }

  private static void giveResources(ObjectNode template, JsonNode resources) {
    for (JsonNode container : template.at("/spec/containers")) {
      if (Values.text(container, "/name").equals(NODE)) {
        resources.forEachEntry(
            (key, amounts) -> merge(mapping(container, "resources"), key, amounts));
      }
    }
  }

  private static void override(ObjectNode template, JsonNode change) {
    for (String field : List.of("labels", "annotations")) {
      merge(mapping(template, "metadata"), field, change.path("metadata").path(field));
    }
    for (String field : List.of("nodeSelector", "affinity", "tolerations")) {
      merge(mapping(template, "spec"), field, change.path("spec").path(field));
    }
  }

  private static void merge(ObjectNode into, String field, JsonNode value) {
    if (value instanceof ObjectNode entries) {
      mapping(into, field).setAll(entries);
    } else if (!value.isMissingNode()) {
      into.set(field, value);
    }
  }

  private static ObjectNode mapping(JsonNode parent, String field) {
    checkArgument(
        parent.isObject() && (!parent.has(field) || parent.path(field).isObject()),
        "its runtime's %s has the wrong shape; use keys and values",
        field);
    return ((ObjectNode) parent).withObjectProperty(field);
  }
}
