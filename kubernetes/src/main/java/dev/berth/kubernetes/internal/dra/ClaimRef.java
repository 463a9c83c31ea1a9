package dev.berth.kubernetes.internal.dra;

import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;

import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodExtendedResourceClaimStatus;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * An entry of a pod's {@code spec.resourceClaims}, or the claim for its extended resources.
 *
 * @param claim absent until a controller has made it from the template
 */
record ClaimRef(String name, Optional<ObjectKey> claim, Optional<ObjectKey> template) {
  /** No claim in a pod's spec can have a dot in its name. */
  private static final String EXTENDED = "extended.resources";

  static boolean anyIn(Pod pod) {
    return !statedIn(pod).isEmpty() || forExtendedResources(pod).isPresent();
  }

  private static List<PodResourceClaim> statedIn(Pod pod) {
    return pod.getSpec() == null || pod.getSpec().getResourceClaims() == null
        ? List.of()
        : pod.getSpec().getResourceClaims();
  }

  /** The claim that kube-scheduler has made for a bound pod's extended resources. */
  static Optional<ObjectKey> forExtendedResources(Pod pod) {
    return extendedStatus(pod)
        .map(PodExtendedResourceClaimStatus::getResourceClaimName)
        .map(name -> Kind.RESOURCE_CLAIM.key(namespaceOf(pod), name));
  }

  /** The names of the resources that that claim serves. */
  static Set<String> extendedResources(Pod pod) {
    return extendedStatus(pod).map(PodExtendedResourceClaimStatus::getRequestMappings).stream()
        .flatMap(List::stream)
        .filter(Objects::nonNull)
        .map(mapping -> nullToEmpty(mapping.getResourceName()))
        .collect(Collectors.toSet());
  }

  private static Optional<PodExtendedResourceClaimStatus> extendedStatus(Pod pod) {
    return pod.getStatus() == null
            || pod.getSpec() == null
            || isNullOrEmpty(pod.getSpec().getNodeName())
        ? Optional.empty()
        : Optional.ofNullable(pod.getStatus().getExtendedResourceClaimStatus());
  }

  private static String namespaceOf(Pod pod) {
    String stated = pod.getMetadata() == null ? null : pod.getMetadata().getNamespace();
    return isNullOrEmpty(stated) ? "default" : stated;
  }

  /**
   * Leaves out repeats, and the templates of which the pod's status says that it needs no claim.
   */
  static List<ClaimRef> of(Pod pod) {
    String namespace = namespaceOf(pod);
    List<ClaimRef> refs = new ArrayList<>();
    for (PodResourceClaim entry : statedIn(pod)) {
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
    forExtendedResources(pod)
        .ifPresent(claim -> refs.add(new ClaimRef(EXTENDED, Optional.of(claim), Optional.empty())));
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
