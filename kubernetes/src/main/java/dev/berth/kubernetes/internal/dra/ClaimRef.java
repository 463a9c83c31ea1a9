package dev.berth.kubernetes.internal.dra;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;

import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * An entry of a pod's {@code spec.resourceClaims}.
 *
 * @param claim absent until a controller has made it from the template
 */
record ClaimRef(String name, Optional<ObjectKey> claim, Optional<ObjectKey> template) {
  static boolean anyIn(Pod pod) {
    return pod.getSpec() != null
        && pod.getSpec().getResourceClaims() != null
        && !pod.getSpec().getResourceClaims().isEmpty();
  }

  /**
   * Leaves out repeats, and the templates of which the pod's status says that it needs no claim.
   */
  static List<ClaimRef> of(Pod pod) {
    if (!anyIn(pod)) {
      return List.of();
    }
    String stated = pod.getMetadata() == null ? null : pod.getMetadata().getNamespace();
    String namespace = isNullOrEmpty(stated) ? "default" : stated;
    List<ClaimRef> refs = new ArrayList<>();
    for (PodResourceClaim entry : pod.getSpec().getResourceClaims()) {
      if (entry == null) {
        continue;
      }
      Optional<PodResourceClaimStatus> status = statusOf(pod, entry);
      Optional<ObjectKey> claim =
          Optional.ofNullable(entry.getResourceClaimName())
              .or(() -> status.map(PodResourceClaimStatus::getResourceClaimName))
              .map(name -> Kind.RESOURCE_CLAIM.key(namespace, name));
      if (claim.isEmpty()
          ? status.isEmpty()
          : refs.stream().noneMatch(ref -> ref.claim.equals(claim))) {
        refs.add(
            new ClaimRef(
                nullToEmpty(entry.getName()),
                claim,
                Optional.ofNullable(entry.getResourceClaimTemplateName())
                    .map(name -> Kind.RESOURCE_CLAIM_TEMPLATE.key(namespace, name))));
      }
    }
    return refs;
  }

  private static Optional<PodResourceClaimStatus> statusOf(Pod pod, PodResourceClaim entry) {
    return pod.getStatus() == null || pod.getStatus().getResourceClaimStatuses() == null
        ? Optional.empty()
        : pod.getStatus().getResourceClaimStatuses().stream()
            .filter(it -> it != null && Objects.equals(it.getName(), entry.getName()))
            .findFirst();
  }
}
