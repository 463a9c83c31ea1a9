package dev.berth.dump.internal;

import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.workload.Operators;
import dev.berth.kubernetes.internal.workload.Values;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.batch.v1.CronJob;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** Turns a manifest's workload into the object that its pods would be made from. */
final class Owners {
  private Owners() {}

  /** Returns nothing if the item is no workload that Berth knows. A TrainJob is not read here. */
  static Optional<ObjectNode> of(Item item) {
    JsonNode tree = item.tree();
    boolean builtIn = Set.of("", "apps", "batch").contains(item.group());
    switch (builtIn ? item.kind() : item.group() + "/" + item.kind()) {
      case "Job" -> {
        item.strictlyAs(Job.class);
        return Optional.of(owner(item, Kind.JOB, tree));
      }
      case "CronJob" -> {
        item.strictlyAs(CronJob.class);
        ObjectNode job = owner(item, Kind.JOB, tree.at("/spec/jobTemplate"));
        job.withObjectProperty("metadata")
            .putArray("ownerReferences")
            .addObject()
            .put("kind", "CronJob")
            .put("name", item.name());
        return Optional.of(job);
      }
      case "Deployment" -> {
        item.strictlyAs(Deployment.class);
        return Optional.of(owner(item, Kind.REPLICA_SET, tree));
      }
      case "ReplicaSet" -> {
        item.strictlyAs(ReplicaSet.class);
        return Optional.of(owner(item, Kind.REPLICA_SET, tree));
      }
      case "StatefulSet" -> {
        item.strictlyAs(StatefulSet.class);
        return Optional.of(owner(item, Kind.STATEFUL_SET, tree));
      }
      case "ray.io/RayJob" -> {
        return Optional.of(rayCluster(item, "/spec/rayClusterSpec"));
      }
      case "ray.io/RayService" -> {
        return Optional.of(rayCluster(item, "/spec/rayClusterConfig"));
      }
      default -> {
        return Kind.of(Values.text(tree, "/apiVersion"), item.kind())
            .filter(kind -> Operators.of(kind.group(), kind.kind()).isPresent())
            .map(kind -> owner(item, kind, tree));
      }
    }
  }

  private static ObjectNode rayCluster(Item item, String pointer) {
    ObjectNode cluster = owner(item, Kind.RAY_CLUSTER, item.tree());
    cluster.set("spec", item.tree().at(pointer));
    return cluster;
  }

  /** Returns the Job that submits a RayJob's work once its cluster is ready, if it has one. */
  static Optional<ObjectNode> submitter(Item item) {
    JsonNode spec = item.tree().path("spec");
    if (!item.kind().equals("RayJob")
        || !spec.path("submissionMode").asString("K8sJobMode").equals("K8sJobMode")) {
      return Optional.empty();
    }
    ObjectNode job = owner(item, Kind.JOB, MissingNode.getInstance());
    job.withObjectProperty("metadata").put("name", item.name() + "-submitter");
    if (spec.has("submitterPodTemplate")) {
      job.putObject("spec").set("template", spec.path("submitterPodTemplate"));
    } else {
      job.withObject("/spec/template/spec")
          .put("restartPolicy", "Never")
          .putArray("containers")
          .addObject()
          .withObject("/resources/requests")
          .put("cpu", "500m")
          .put("memory", "200Mi");
    }
    return Optional.of(job);
  }

  /** Returns a new object of a kind, with the item's name and another's annotations and spec. */
  static ObjectNode owner(Item item, Kind kind, JsonNode from) {
    ObjectNode owner =
        JsonNodeFactory.instance
            .objectNode()
            .put("apiVersion", kind.apiVersion())
            .put("kind", kind.kind());
    ObjectNode metadata =
        owner
            .putObject("metadata")
            .put("namespace", item.namespace())
            .put("name", item.name())
            .put("uid", Manifest.UID);
    for (String field : List.of("labels", "annotations")) {
      if (from.path("metadata").has(field)) {
        metadata.set(field, from.path("metadata").path(field).deepCopy());
      }
    }
    if (from.path("spec").deepCopy() instanceof ObjectNode spec) {
      // The question is whether it would start once it is let.
      spec.remove("suspend");
      owner.set("spec", spec);
    }
    return owner;
  }
}
