package dev.berth.gang.internal.placement;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.DeviceRoom;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.topology.internal.CellRanker;
import dev.berth.topology.internal.CellRequest;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;

/** Upper bounds on how many members of one pod set each node could take. */
public final class NodeCapacity {
  /** Counts a slot's room on some other state than the present. */
  public interface Counter {
    int copies(NodeCapacity capacity, int slot);

    /** Includes the slots for which it counts any. */
    BitSet slots();
  }

  private final PodSet podSet;
  private final List<PlacementConstraint> constraints;
  private final BitSet allowed;
  private final Predicate<NodeState> filters;

  /** Whether the node last counted is one to use before others. */
  private boolean preferred = true;

  public NodeCapacity(
      ClusterState cluster, PlacementRequest request, PodSet podSet, CellRequest cellRequest) {
    this.podSet = podSet;
    this.constraints = cluster.constraints(request, podSet, cellRequest);
    allowed = cluster.engine().allowedNodes(podSet.pod());
    filters = cluster.engine().passesSpecFilters(podSet.pod());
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
    if (allowed.get(node.slot()) && podSet.fit().hasRoom(node) && filters.test(node)) {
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
    return copies(node, podSet.size());
  }

  /** Counts up to the pod set's size, or to {@code most} if that is more. */
  int copies(NodeState node, int most) {
    if (!fits(node)) {
      return 0;
    }
    Pod pod = podSet.pod();
    preferred &= !node.tainted() || Iterables.all(node.type().taints, pod::tolerates);
    return roomFor(
        podSet,
        node,
        Math.max(most, podSet.size()),
        constraints.size() > 1 ? constraints.get(0).cards() : constraints.get(0).offeredGpus());
  }

  static int roomFor(PodSet podSet, NodeState node, long cards) {
    return roomFor(podSet, node, podSet.size(), cards);
  }

  private static int roomFor(PodSet podSet, NodeState node, int wanted, long cards) {
    int most = podSet.pod().hostPorts().isEmpty() ? wanted : 1;
    return podSet
        .fit()
        .copiesBesidesGpus(node, (int) Math.min(most, cardRoom(podSet.pod(), node, cards)));
  }

  /** An upper bound on how many copies of a pod some of a node's cards have room for. */
  public static long cardRoom(Pod pod, NodeState node, long cards) {
    long copies =
        pod.deviceClaims().isEmpty() ? Long.MAX_VALUE : new DeviceRoom(node, cards).copies(pod);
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
