package dev.berth.gang.internal.policy;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** What the queue module may ask of its dispatcher. Each call is atomic and thread-safe. */
public interface DispatcherAccess {
  /** Replaces the policy, tells it of the present usage, and has waiting jobs judged afresh. */
  void setPolicy(SharingPolicy policy);

  /** Reads the present policy and all jobs, neither of which may be kept. */
  <T> T inspect(BiFunction<SharingPolicy, Collection<? extends JobView>, T> reader);

  PodDemand demand();

  ScaleUp propose(List<NodeGroupSpec> groups);

  /** The values behind {@code Demand}. */
  record PodDemand(List<Pod> pods, List<Pod> heldByQuota) {}

  /** The values behind {@code NodeTemplate}. */
  record NodeGroupSpec(
      Node node, int maxCount, List<Pod> daemons, Map<String, Integer> newDomains) {}

  /** The values behind {@code NodeProposal}. */
  record ScaleUp(
      Map<String, Integer> counts, List<Node> nodes, List<Pod> starts, List<Pod> unmet) {}
}
