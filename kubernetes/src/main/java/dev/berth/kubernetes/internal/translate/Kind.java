package dev.berth.kubernetes.internal.translate;

import com.google.common.collect.ImmutableList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The kinds of object that a pod's translation may read. The extender watches each that the cluster
 * has, and a dump may hold any.
 */
public enum Kind {
  JOB("batch/v1", "Job", "jobs", true),
  REPLICA_SET("apps/v1", "ReplicaSet", "replicasets", true),
  STATEFUL_SET("apps/v1", "StatefulSet", "statefulsets", true),
  PRIORITY_CLASS("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", false),
  CLAIM("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true),
  VOLUME("v1", "PersistentVolume", "persistentvolumes", false),
  STORAGE_CLASS("storage.k8s.io/v1", "StorageClass", "storageclasses", false),
  CSI_NODE("storage.k8s.io/v1", "CSINode", "csinodes", false),
  CSI_DRIVER("storage.k8s.io/v1", "CSIDriver", "csidrivers", false),
  STORAGE_CAPACITY("storage.k8s.io/v1", "CSIStorageCapacity", "csistoragecapacities", true),
  VOLUME_ATTACHMENT("storage.k8s.io/v1", "VolumeAttachment", "volumeattachments", false),
  RESOURCE_SLICE("resource.k8s.io/v1", "ResourceSlice", "resourceslices", false),
  DEVICE_CLASS("resource.k8s.io/v1", "DeviceClass", "deviceclasses", false),
  RESOURCE_CLAIM("resource.k8s.io/v1", "ResourceClaim", "resourceclaims", true),
  RESOURCE_CLAIM_TEMPLATE(
      "resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates", true),
  DEVICE_TAINT_RULE(
      "resource.k8s.io/v1", "DeviceTaintRule", "devicetaintrules", false, "v1beta2", "v1alpha3"),
  JOB_SET("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets", true),
  PYTORCH_JOB("kubeflow.org/v1", "PyTorchJob", "pytorchjobs", true),
  TF_JOB("kubeflow.org/v1", "TFJob", "tfjobs", true),
  XGBOOST_JOB("kubeflow.org/v1", "XGBoostJob", "xgboostjobs", true),
  PADDLE_JOB("kubeflow.org/v1", "PaddleJob", "paddlejobs", true),
  JAX_JOB("kubeflow.org/v1", "JAXJob", "jaxjobs", true),
  MPI_JOB("kubeflow.org/v2beta1", "MPIJob", "mpijobs", true),
  RAY_CLUSTER("ray.io/v1", "RayCluster", "rayclusters", true),
  LEADER_WORKER_SET("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderworkersets", true),
  VOLCANO_JOB("batch.volcano.sh/v1alpha1", "Job", "jobs", true),
  PLUGINS_POD_GROUP("scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups", true),
  VOLCANO_POD_GROUP("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", true);

  private final String apiVersion;
  private final String kind;
  private final String plural;
  private final boolean namespaced;
  private final ImmutableList<String> olderVersions;

  Kind(String apiVersion, String kind, String plural, boolean namespaced, String... olderVersions) {
    this.olderVersions = ImmutableList.copyOf(olderVersions);
    this.apiVersion = apiVersion;
    this.kind = kind;
    this.plural = plural;
    this.namespaced = namespaced;
  }

  /** Finds a kind in any version of its group. */
  public static Optional<Kind> of(String apiVersion, String kind) {
    return Arrays.stream(values())
        .filter(each -> each.kind.equals(kind) && each.group().equals(groupOf(apiVersion)))
        .findFirst();
  }

  private static String groupOf(String apiVersion) {
    return apiVersion.substring(0, Math.max(0, apiVersion.indexOf('/')));
  }

  public String apiVersion() {
    return apiVersion;
  }

  /** Empty for the core group. */
  public String group() {
    return groupOf(apiVersion);
  }

  public String kind() {
    return kind;
  }

  public String plural() {
    return plural;
  }

  /** The path of its group and version at the API server. */
  public String apiPath() {
    return pathOf(apiVersion);
  }

  /**
   * The versions of it that Berth reads, the newest first. A cluster may serve only an older one.
   */
  public List<String> apiVersions() {
    return Stream.concat(
            Stream.of(apiVersion), olderVersions.stream().map(version -> group() + "/" + version))
        .toList();
  }

  /** The path of its list in each of its {@link #apiVersions}. */
  public List<String> listPaths() {
    return apiVersions().stream().map(version -> pathOf(version) + "/" + plural).toList();
  }

  private String pathOf(String version) {
    return (group().isEmpty() ? "api/" : "apis/") + version;
  }

  public ObjectKey key(String namespace, String name) {
    return new ObjectKey(this, namespaced ? namespace : "", name);
  }

  public ObjectKey keyOf(JsonNode object) {
    String namespace = object.at("/metadata/namespace").asString("");
    return key(
        namespace.isEmpty() ? "default" : namespace, object.at("/metadata/name").asString(""));
  }
}
