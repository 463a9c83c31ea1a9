package dev.berth.gang.internal.placement;

import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.topology.internal.CellRanker;
import dev.berth.topology.internal.CellRequest;
import java.util.List;

/** Upper bounds on how many members of one pod set each node could take. */
public final class NodeCapacity {
  /** Counts a slot's room on some other state than the present. */
  @FunctionalInterface
  public interface Counter {
    int copies(NodeCapacity capacity, int slot);
  }

  private final PodSet podSet;
  private final List<PlacementConstraint> constraints;
  private final List<Resource> resources;

  /** Whether the node last counted is one to use before others. */
  private boolean preferred = true;

  public NodeCapacity(
      ClusterState cluster, PlacementRequest request, PodSet podSet, CellRequest cellRequest) {
    this.podSet = podSet;
    this.constraints = cluster.constraints(request, podSet, cellRequest);
    this.resources =
        podSet.pod().requests().names().stream()
            .filter(name -> !name.equals(Resource.GPU) && podSet.pod().requests().get(name) > 0)
            .toList();
  }

  boolean preferred() {
    return preferred;
  }

  public PodSet podSet() {
    return podSet;
  }

  /** False if the columns show that the node in a slot has no room. */
  boolean mayFit(Columns columns, int slot) {
    return podSet.fit().mayFit(columns, slot);
  }

  /** Whether one member fits the node by its own needs and its cells. */
  public boolean fits(NodeState node) {
    if (podSet.fit().fits(node)) {
      for (int i = 0; i < constraints.size(); i++) {
        int rank = constraints.get(i).rank(node);
        if (rank != NodeRanker.REFUSED) {
          preferred = CellRanker.isPreferred(rank);
          return true;
        }
      }
    }
    return false;
  }

  public int copies(NodeState node) {
    if (!fits(node)) {
      return 0;
    }
    Pod pod = podSet.pod();
    preferred &= !node.tainted() || node.node().taints().stream().allMatch(pod::tolerates);
    long copies = pod.hostPorts().isEmpty() ? podSet.size() : 1;
    for (int i = 0; i < resources.size(); i++) {
      copies = Math.min(copies, node.free(resources.get(i)) / pod.requests().get(resources.get(i)));
    }
    long cards =
        constraints.size() > 1 ? constraints.get(0).cards() : constraints.get(0).offeredGpus();
    return (int) Math.min(copies, cardRoom(pod, node, cards));
  }

  /** An upper bound on how many copies of a pod some of a node's cards have room for. */
  public static long cardRoom(Pod pod, NodeState node, long cards) {
    long copies = Long.MAX_VALUE;
    for (int i = 0; i < pod.gpuClaims().size(); i++) {
      GpuClaim claim = pod.gpuClaims().get(i);
      copies = Math.min(copies, slotsFor(claim, node, cards) / claim.count());
    }
    return copies;
  }

  private static long slotsFor(GpuClaim claim, NodeState node, long cards) {
    long candidates = CardFit.candidates(claim, node) & cards;
    if (claim.isWhole()) {
      return Long.bitCount(candidates);
    }
    long slots = 0;
    for (long rest = candidates; rest != 0; rest &= rest - 1) {
      int card = Long.numberOfTrailingZeros(rest);
      long byShare =
          claim.share() == 0 ? Integer.MAX_VALUE : node.freeGpuShare(card) / claim.share();
      long byMemory =
          claim.memory() == 0 ? Integer.MAX_VALUE : node.freeGpuMemory(card) / claim.memory();
      slots += Math.min(byShare, byMemory);
    }
    return slots;
  }
}
