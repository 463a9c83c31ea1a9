package dev.berth.kubernetes.internal.workload;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import tools.jackson.databind.JsonNode;

/** Kubernetes' ReplicaSet, and so its Deployment. */
final class ReplicaSets implements Operator {
  private static final String HASH = "pod-template-hash";

  /** A Deployment's revisions share a name, or a rollout's first new pod would be a gang alone. */
  @Override
  public Optional<Membership> recognise(PodMeta pod) {
    PodMeta.Reference owner = pod.controller();
    if (!owner.is("apps", "ReplicaSet")) {
      return Optional.empty();
    }
    String revision = "-" + pod.label(HASH);
    String name = owner.name();
    if (name.endsWith(revision)) {
      name = name.substring(0, name.length() - revision.length());
    }
    return Optional.of(Membership.ofLonePod(owner, name, OptionalInt.empty()));
  }

  @Override
  public List<PodSet> podSets(JsonNode set) {
    int replicas = Values.count(set, "/spec/replicas", 1);
    return List.of(PodSet.of("", set.at("/spec/template"), replicas).needing(0));
  }

  @Override
  public PodDraft pod(JsonNode owner, int replica, PodSet set, int index) {
    return new PodDraft(owner, set, Values.name(owner) + "-" + index).label(HASH, "new");
  }
}
