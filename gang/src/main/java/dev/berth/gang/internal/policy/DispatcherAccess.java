package dev.berth.gang.internal.policy;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** What the queue module may ask of its dispatcher. Each call is atomic and thread-safe. */
public interface DispatcherAccess {
  /** Replaces the policy, tells it of the present usage, and has waiting jobs judged afresh. */
  void changePolicy(UnaryOperator<SharingPolicy> change);

  /** What some node has any of, card models included. Empty while there are no nodes. */
  Set<Resource> offered();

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
