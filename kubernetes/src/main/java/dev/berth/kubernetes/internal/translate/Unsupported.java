package dev.berth.kubernetes.internal.translate;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds requests that Berth cannot honour, so that none is dropped in silence. */
final class Unsupported {
  private static final String OWN_GANG = "use " + Keys.GANG + " and " + Keys.MIN_MEMBER;
  private static final String REMOVE = "remove it";
  private static final String SHARE = "use " + Keys.GPU_SHARE;
  private static final String MEMORY = "use " + Keys.GPU_MEMORY;
  private static final String MODEL = "use a node selector or affinity on the cards' model";

  /**
   * Annotations and labels, with their remedies. One that ends in a slash or a hyphen is a prefix.
   */
  private static final Map<String, String> KEYS =
      ImmutableMap.<String, String>builder()
          // Intel's GPU Aware Scheduling
          .put("gas-same-gpu", "remove it, or use one container")
          .put("gas-allocate-xelink", REMOVE)
          .put("gas-allocate-single-numa", REMOVE)
          .put("gas-allow", REMOVE)
          .put("gas-deny", REMOVE)
          // KAI
          .put("gpu-fraction", SHARE)
          .put("gpu-fraction-num-devices", SHARE + ", and ask for that many cards")
          .put("gpu-memory", MEMORY)
          .put("pod-group-name", OWN_GANG)
          .put("kai.scheduler/subgroup-name", "use " + Keys.MEMBER_GROUP)
          // HAMi
          .put("nvidia.com/use-gputype", MODEL)
          .put("nvidia.com/nouse-gputype", MODEL)
          .put("nvidia.com/use-gpuuuid", REMOVE)
          .put("nvidia.com/nouse-gpuuuid", REMOVE)
          .put("nvidia.com/numa-bind", REMOVE)
          .put("nvidia.com/vgpu-mode", REMOVE)
          .put("hami.io/node-scheduler-policy", "choose scores in the policy")
          .put("hami.io/gpu-scheduler-policy", "choose scores in the policy")
          // Volcano
          .put("volcano.sh/task-topology-", "use pod affinity, or " + Keys.MEMBER_WITHIN)
          .put("volcano.sh/numa-topology-policy", REMOVE)
          .put("volcano.sh/revocable-zone", REMOVE)
          .put("volcano.sh/cooldown-time", "use the policy's minRuntime")
          .put("volcano.sh/jdb-", "use a PodDisruptionBudget")
          .put("volcano.sh/vgpu-mode", REMOVE)
          .put("sla-waiting-time", "use the policy's reserveAfter")
          // YuniKorn, Koordinator, and coscheduling before it had a PodGroup
          .put("yunikorn.apache.org/task-groups", OWN_GANG)
          .put("yunikorn.apache.org/task-group-name", OWN_GANG)
          .put("gang.scheduling.koordinator.sh/", OWN_GANG)
          .put("scheduling.koordinator.sh/", REMOVE)
          .put("pod-group.scheduling.sigs.k8s.io", OWN_GANG)
          .put("pod-group.scheduling.sigs.k8s.io/", OWN_GANG)
          .buildOrThrow();

  private static final List<String> PREFIXES =
      KEYS.keySet().stream().filter(key -> key.endsWith("/") || key.endsWith("-")).toList();

  /** Resources by which other schedulers share cards. Counted like any other, they would not. */
  private static final Map<String, String> RESOURCES =
      ImmutableMap.<String, String>builder()
          .put("nvidia.com/gpumem", MEMORY)
          .put("nvidia.com/gpumem-percentage", SHARE)
          .put("nvidia.com/gpucores", SHARE)
          .put("nvidia.com/priority", "use a PriorityClass")
          .put("volcano.sh/vgpu-number", SHARE)
          .put("volcano.sh/vgpu-memory", MEMORY)
          .put("volcano.sh/vgpu-memory-percentage", SHARE)
          .put("volcano.sh/vgpu-cores", SHARE)
          .put("volcano.sh/gpu-number", "ask for nvidia.com/gpu")
          .put("volcano.sh/gpu-memory", MEMORY)
          .put("koordinator.sh/gpu", SHARE)
          .put("koordinator.sh/gpu.shared", SHARE)
          .put("koordinator.sh/gpu-core", SHARE)
          .put("koordinator.sh/gpu-memory", MEMORY)
          .put("koordinator.sh/gpu-memory-ratio", SHARE)
          .put("aliyun.com/gpu-mem", MEMORY)
          .buildOrThrow();

  private Unsupported() {}

  /** Checks the keys of a pod's or a PodGroup's annotations or labels. */
  static void checkKeys(Set<String> keys, Faults faults) {
    for (String key : keys) {
      String remedy = KEYS.get(PREFIXES.stream().filter(key::startsWith).findFirst().orElse(key));
      if (remedy != null) {
        refuse(key, remedy, faults);
      }
    }
  }

  /** A label without a domain, such as gpu-memory, may be anybody's. */
  static void checkLabels(Map<String, String> labels, Faults faults) {
    checkKeys(Sets.filter(labels.keySet(), key -> key.contains(".")), faults);
  }

  static void check(
      PodSpec spec, Map<String, String> annotations, Resources requests, Faults faults) {
    checkKeys(annotations.keySet(), faults);
    for (Resource resource : requests.names()) {
      String remedy = RESOURCES.get(resource.name());
      if (remedy != null) {
        refuse(resource.name(), remedy, faults);
      }
    }
    if (requests.has(Vendor.TILES)) {
      refuse(Vendor.TILES.name(), "ask for " + Vendor.MILLICORES, faults);
    }
    if (spec.getSchedulingGroup() != null) {
      refuse("spec.schedulingGroup", OWN_GANG, faults);
    }
    if (spec.getAdditionalProperties().containsKey("workloadRef")) {
      refuse("spec.workloadRef", OWN_GANG, faults);
    }
    if (requests.has(Resource.GPU) || requests.has(Resource.PODS)) {
      faults.add(
          Refusal.Cause.BAD_SPEC,
          "resources",
          "a container cannot ask for gpu or pods; for cards use the vendor's name, such as nvidia.com/gpu");
    }
    if (requests.has(Resource.of(Keys.HIVED_ENABLE)) && !annotations.containsKey(Keys.HIVED_SPEC)) {
      faults.add(
          Refusal.Cause.BAD_ANNOTATION,
          Keys.HIVED_SPEC,
          "is missing from a pod that enables HiveD; add it");
    }
  }

  private static void refuse(String place, String remedy, Faults faults) {
    faults.add(Refusal.Cause.UNSUPPORTED, place, "is not supported; " + remedy);
  }
}
