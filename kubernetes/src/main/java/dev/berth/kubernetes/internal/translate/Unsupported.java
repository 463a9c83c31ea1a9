package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.Map;

/** Finds requests that Berth cannot honour, so that none is dropped in silence. */
final class Unsupported {
  private static final String OWN_GANG = "use " + Keys.GANG + " and " + Keys.MIN_MEMBER;
  private static final Map<String, String> REMEDIES =
      Map.of(
          "gas-same-gpu",
          "remove it, or use one container",
          "gas-allocate-xelink",
          "remove it",
          "gas-allocate-single-numa",
          "remove it",
          "gas-allow",
          "remove it",
          "gas-deny",
          "remove it",
          "gpu-fraction",
          "use " + Keys.GPU_SHARE,
          "gpu-memory",
          "use " + Keys.GPU_MEMORY,
          "pod-group-name",
          OWN_GANG,
          "yunikorn.apache.org/task-groups",
          OWN_GANG,
          "kai.scheduler/topology-required-placement",
          "use " + Keys.WITHIN);

  private Unsupported() {}

  static void check(
      PodSpec spec, Map<String, String> annotations, Resources requests, Faults faults) {
    for (String key : annotations.keySet()) {
      String remedy = REMEDIES.get(key);
      if (remedy != null) {
        refuse(key, remedy, faults);
      }
    }
    if (requests.has(Vendor.TILES)) {
      refuse(Vendor.TILES.name(), "ask for " + Vendor.MILLICORES, faults);
    }
    if (!orEmpty(spec.getResourceClaims()).isEmpty()) {
      refuse(
          "spec.resourceClaims",
          "ask for a device plugin's resource, such as nvidia.com/gpu",
          faults);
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
