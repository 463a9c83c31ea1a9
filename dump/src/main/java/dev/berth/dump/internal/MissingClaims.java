package dev.berth.dump.internal;

import dev.berth.formats.InputException;
import dev.berth.kubernetes.internal.translate.Fields;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Refuses a dump that has a node's devices and not the claims of its pods, since busy devices would
 * look free. One claim alone may be missing: its pod ended while the dump was being made.
 */
final class MissingClaims {
  private record Place(String namespace, String node) {}

  private final Set<String> nodesWithDevices = new HashSet<>();
  private final Set<String> namespacesWithClaims = new HashSet<>();

  /** A pod that names a claim, of each place that has any. */
  private final Map<Place, String> claimants = new LinkedHashMap<>();

  void note(Item item) {
    if (item.group().equals("resource.k8s.io") && item.kind().equals("ResourceClaim")) {
      namespacesWithClaims.add(item.namespace());
    } else if (item.group().equals("resource.k8s.io") && item.kind().equals("ResourceSlice")) {
      nodesWithDevices.add(item.tree().at("/spec/nodeName").asString(""));
    }
  }

  void noteBound(Item pod, PodSpec spec) {
    if (spec.getResourceClaims() != null && !spec.getResourceClaims().isEmpty()) {
      claimants.putIfAbsent(new Place(pod.namespace(), spec.getNodeName()), pod.name());
    }
  }

  void check(String file) {
    claimants.forEach(
        (place, pod) -> {
          if (nodesWithDevices.contains(place.node)
              && !namespacesWithClaims.contains(place.namespace)) {
            throw new InputException(
                file,
                0,
                "",
                "pod %s runs with a resource claim, and the dump has none of its namespace, so its devices would look free; add resourceclaims to kubectl get, with -A"
                    .formatted(Fields.quoted(place.namespace + "/" + pod)));
          }
        });
  }
}
