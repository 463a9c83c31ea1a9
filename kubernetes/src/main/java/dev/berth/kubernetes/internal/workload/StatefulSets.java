package dev.berth.kubernetes.internal.workload;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Kubernetes' StatefulSet. */
final class StatefulSets implements Operator {
  private static final String INDEX = "apps.kubernetes.io/pod-index";

  @Override
  public Optional<Membership> recognise(PodMeta pod) {
    return Optional.of(pod.controller())
        .filter(owner -> owner.is("apps", "StatefulSet"))
        .map(owner -> Membership.ofLonePod(owner, owner.name(), pod.index(INDEX)));
  }

  /** Unless its policy is Parallel, each pod is made once the one before is ready. */
  @Override
  public List<PodSet> podSets(JsonNode set) {
    PodSet pods = PodSet.of("", set.at("/spec/template"), Values.count(set, "/spec/replicas", 1));
    boolean parallel = Values.text(set, "/spec/podManagementPolicy").equals("Parallel");
    return List.of(parallel ? pods : pods.needing(1));
  }

  @Override
  public PodDraft pod(JsonNode owner, int replica, PodSet set, int index) {
    int ordinal = Values.plus(Values.count(owner, "/spec/ordinals/start", 0), index);
    return new PodDraft(owner, set, Values.name(owner) + "-" + ordinal)
        .label("controller-revision-hash", "new")
        .label(INDEX, ordinal);
  }
}
