package dev.berth.core.internal.search;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.rules.NodeRules;
import dev.berth.core.internal.rules.PodRules;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.List;

/** What a pod needs of a node by itself: labels, tolerated taints, resources and cards. */
public final class NodeFit {
  final Pod pod;
  final long cpu;
  final long memory;

  /** Lower bounds that the columns can check. */
  final int idleGpus;

  final int largestShare;

  /** Whether the columns of an ordinary node tell the whole story. */
  final boolean inColumns;

  /** Whether they tell if such a node has room. */
  final boolean roomInColumns;

  final boolean selectsNodes;
  private final List<Resource> extended;

  public NodeFit(Pod pod) {
    this.pod = pod;
    cpu = pod.requests().get(Resource.CPU);
    memory = pod.requests().get(Resource.MEMORY);
    extended = pod.requests().extendedNames();
    selectsNodes = NodeRules.selectsNodes(pod);
    List<GpuClaim> claims = pod.gpuClaims();
    int whole = 0;
    int share = 0;
    boolean simpleClaims = claims.size() <= 1;
    for (int i = 0; i < claims.size(); i++) {
      GpuClaim claim = claims.get(i);
      whole += claim.isWhole() ? claim.count() : 0;
      share = Math.max(share, claim.share());
      simpleClaims &=
          claim.memory() == 0
              && claim.models().isEmpty()
              && (claim.isWhole() || claim.count() == 1);
    }
    idleGpus = whole;
    largestShare = share;
    roomInColumns = simpleClaims && extended.isEmpty();
    inColumns = roomInColumns && !selectsNodes;
  }

  public int wholeCards() {
    return idleGpus;
  }

  /** False if the node surely lacks room. */
  public boolean mayFit(Columns columns, int slot) {
    // One sign test, since four unpredictable branches cost more than the loads.
    long spare = (columns.cpu[slot] - cpu) | (columns.memory[slot] - memory);
    return (spare
            | (columns.idleGpus[slot] - idleGpus)
            | (columns.largestShare[slot] - largestShare))
        >= 0;
  }

  /** False if the pod surely fits no member. */
  boolean mayFit(Family family) {
    return family.idleGpus >= idleGpus
        && (family.healthyGpus > 0 || pod.gpuClaims().isEmpty())
        && NodeRules.isOpenTo(pod.tolerations(), family.type);
  }

  public boolean fits(NodeState node) {
    return node.idleGpus().size() >= idleGpus
        && allowedOn(node)
        && hasRoomBesidesGpus(node)
        && CardFit.fits(pod, node, NodeRanker.ALL_GPUS);
  }

  /** Whether the node's readiness, cordon, taints and labels let the pod on. */
  public boolean allowedOn(NodeState node) {
    return (node.open() && !selectsNodes) || NodeRules.broken(pod, node) == null;
  }

  public boolean hasRoomBesidesGpus(NodeState node) {
    for (int i = 0; i < extended.size(); i++) {
      if (pod.requests().get(extended.get(i)) > node.free(extended.get(i))) {
        return false;
      }
    }
    return cpu <= node.free(Resource.CPU)
        && memory <= node.free(Resource.MEMORY)
        && node.free(Resource.PODS) > 0;
  }

  /** False if the node would surely lack room even with all but daemon and foreign pods gone. */
  boolean mayFitEmptied(Columns columns, int slot) {
    long spare = (columns.emptiedCpu[slot] - cpu) | (columns.emptiedMemory[slot] - memory);
    return (spare | (columns.healthyGpus[slot] - idleGpus)) >= 0;
  }

  /** Whether the pod would fit with all but daemon and foreign pods gone. */
  public boolean fitsEmptied(NodeState node) {
    boolean tooSmall =
        Long.bitCount(node.healthyGpuBits()) < idleGpus
            || exceeds(cpu, Resource.CPU, node)
            || exceeds(memory, Resource.MEMORY, node);
    if (tooSmall || !allowedOn(node)) {
      return false;
    }
    NodeState emptied = node.keeping(Allocation::permanent);
    return fits(emptied) && PodRules.takenPort(pod.hostPorts(), emptied) == null;
  }

  private static boolean exceeds(long amount, Resource resource, NodeState node) {
    return amount > node.allocatable(resource) && amount > node.free(resource);
  }

  /** Whether an allocation has room, on its very cards, on a node that does not yet hold it. */
  public static boolean fitsOnItsGpus(Allocation allocation, NodeState node) {
    NodeFit needs = new NodeFit(allocation.pod());
    return needs.allowedOn(node)
        && needs.hasRoomBesidesGpus(node)
        && CardFit.fits(allocation.pod(), node, NodeRanker.ALL_GPUS)
        && CardFit.fitsOnItsGpus(allocation, node)
        && PodRules.takenPort(allocation.pod().hostPorts(), node) == null;
  }
}
