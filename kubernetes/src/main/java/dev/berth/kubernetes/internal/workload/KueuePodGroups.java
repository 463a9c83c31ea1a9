package dev.berth.kubernetes.internal.workload;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.node.MissingNode;

/** Kueue's groups of plain pods, which have no owner in common. */
final class KueuePodGroups {
  private static final String PREFIX = "kueue.x-k8s.io/";
  private static final String SIZE = PREFIX + "pod-group-total-count";

  private KueuePodGroups() {}

  /** Fast admission marks pods that are made one after another, as an ordered StatefulSet's are. */
  static Optional<Membership> recognise(PodMeta pod) {
    String name =
        pod.labels()
            .getOrDefault(PREFIX + "pod-group-name", pod.annotation(PREFIX + "pod-group-name"));
    if (name.isEmpty() || pod.annotation(PREFIX + "pod-group-fast-admission").equals("true")) {
      return Optional.empty();
    }
    String indexLabel = pod.annotation(PREFIX + "pod-group-pod-index-label");
    Membership.Seat seat =
        new Membership.Seat(
            pod.annotation(PREFIX + "role-hash"),
            0,
            pod.index(indexLabel.isEmpty() ? PREFIX + "pod-group-pod-index" : indexLabel));
    return Optional.of(
        new Membership(PodMeta.Reference.NONE, name, "kueue", 0, seat, Membership.Domains.ANY));
  }

  static List<PodSet> podSets(PodMeta pod) {
    int size = Values.count(SIZE, pod.annotation(SIZE));
    return List.of(PodSet.of("", MissingNode.getInstance(), size));
  }
}
