package dev.berth.gang.internal;

import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.topology.internal.CellRanker;
import dev.berth.topology.internal.CellRequest;
import java.util.List;

/** Upper bounds on how many members of one group each node could take. */
final class Capacity {
  private final Ask.Group group;
  private final List<Confinement> rankers;
  private final List<Resource> resources;

  /** Whether the node last counted is one to use before others. */
  boolean preferred;

  Capacity(Workspace space, Ask ask, Ask.Group group, CellRequest cellRequest) {
    this.group = group;
    this.rankers = space.rankers(group, cellRequest, ask.allowedNodes);
    this.resources =
        group.pod().requests().names().stream()
            .filter(name -> !name.equals(Resource.GPU) && group.pod().requests().get(name) > 0)
            .toList();
  }

  int wholeCards() {
    return group.needs().wholeCards();
  }

  /** False if the columns show that the node in a slot has no room. */
  boolean mayFit(Columns columns, int slot) {
    return group.needs().mayFit(columns, slot);
  }

  /** Whether one member fits the node by its own needs and its cells. */
  boolean fits(NodeState node) {
    if (group.needs().fits(node)) {
      for (int i = 0; i < rankers.size(); i++) {
        int rank = rankers.get(i).rank(node);
        if (rank != NodeRanker.REFUSED) {
          preferred = CellRanker.isPreferred(rank);
          return true;
        }
      }
    }
    return false;
  }

  int copies(NodeState node) {
    if (!fits(node)) {
      return 0;
    }
    Pod pod = group.pod();
    preferred &= !node.tainted() || node.node().taints().stream().allMatch(pod::tolerates);
    long copies = pod.hostPorts().isEmpty() ? group.size() : 1;
    for (int i = 0; i < resources.size(); i++) {
      copies = Math.min(copies, node.free(resources.get(i)) / pod.requests().get(resources.get(i)));
    }
    long cards = rankers.size() > 1 ? rankers.get(0).cards() : rankers.get(0).offeredGpus();
    for (int i = 0; i < pod.gpuClaims().size(); i++) {
      GpuClaim claim = pod.gpuClaims().get(i);
      copies = Math.min(copies, seatsFor(claim, node, cards) / claim.count());
    }
    return (int) copies;
  }

  private static long seatsFor(GpuClaim claim, NodeState node, long cards) {
    long candidates = CardFit.candidates(claim, node) & cards;
    if (claim.isWhole()) {
      return Long.bitCount(candidates);
    }
    long seats = 0;
    for (long rest = candidates; rest != 0; rest &= rest - 1) {
      int card = Long.numberOfTrailingZeros(rest);
      long byShare =
          claim.share() == 0 ? Integer.MAX_VALUE : node.freeGpuShare(card) / claim.share();
      long byMemory =
          claim.memory() == 0 ? Integer.MAX_VALUE : node.freeGpuMemory(card) / claim.memory();
      seats += Math.min(byShare, byMemory);
    }
    return seats;
  }
}
