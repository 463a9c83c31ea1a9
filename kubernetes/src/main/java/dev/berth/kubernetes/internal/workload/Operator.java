package dev.berth.kubernetes.internal.workload;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * One controller's conventions. The extender reads pods by them, and {@code berth fit} makes pods
 * by them. A bad value throws {@link IllegalArgumentException}.
 */
public interface Operator {
  /** Returns a pod's place in its job, if it is one of this controller's. */
  Optional<Membership> recognise(PodMeta pod);

  /** Returns the pod sets of one gang of an owner. */
  List<PodSet> podSets(JsonNode owner);

  /**
   * Like {@link #podSets(JsonNode)}, for a controller that says more on its pods.
   *
   * @param owner a missing node if it is not known
   */
  default List<PodSet> podSets(JsonNode owner, PodMeta pod) {
    return owner.isMissingNode() ? List.of() : podSets(owner);
  }

  /** How many gangs the owner has. */
  default int replicas(JsonNode owner) {
    return 1;
  }

  /** Returns the pod that the controller would create. */
  PodDraft pod(JsonNode owner, int replica, PodSet set, int index);
}
