package dev.berth.core.internal.fit;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.internal.rules.NodeRules;
import dev.berth.core.internal.rules.PodRules;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a pod needs of a node by itself: labels, tolerated taints, resources and cards. */
public final class NodeFit {
  public final long cpu;
  public final long memory;
  public final boolean selectsNodes;

  /** Whether {@link Columns} alone tell if a sound node has room. */
  public final boolean roomInColumns;

  /** Whether they also tell if the pod is allowed on an ordinary node. */
  public final boolean inColumns;

  // Lower bounds that the columns can check.
  private final int idleGpus;
  private final int largestShare;

  private final Pod pod;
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
    boolean simpleClaims = claims.size() <= 1 && pod.deviceClaims().isEmpty();
    for (int i = 0; i < claims.size(); i++) {
      GpuClaim claim = claims.get(i);
      whole += claim.isWhole() ? claim.count() : 0;
      share = Math.max(share, claim.share());
      simpleClaims &= !CardFit.isSelective(claim) && (claim.isWhole() || claim.count() == 1);
    }
    idleGpus = whole;
    largestShare = share;
    roomInColumns = simpleClaims && extended.isEmpty();
    inColumns = roomInColumns && !selectsNodes;
  }

  /** Adds the pod's attributes that {@link #fits} reads to the key of its cached answers. */
  public void addKeyTo(List<Object> key) {
    Collections.addAll(
        key,
        pod.requests(),
        pod.gpuClaims(),
        pod.deviceClaims(),
        pod.tolerations(),
        pod.nodeSelector(),
        pod.nodeAffinity(),
        NodeRules.volumesKey(pod));
  }

  /** Returns a value that is equal for nodes that can stand in for each other for this pod. */
  public Object signatureOn(NodeState node) {
    return List.of(
        allowedOn(node),
        pod.requests().names().stream().map(node::free).toList(),
        pod.deviceClaims().isEmpty()
            ? HashMultiset.create(Lists.transform(node.healthyGpus().toList(), node::gpuSignature))
            : DeviceRoom.signature(node));
  }

  /** Includes the slots with room on their cards, or is null for all. Do not change it. */
  public @Nullable BitSet candidates(Columns columns) {
    return takesShare() ? columns.freeCards.with(idleGpus) : null;
  }

  /** Whether it needs some share of a card, and not just memory on one. */
  public boolean takesShare() {
    return largestShare > 0;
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

  /** False if the pod surely fits no node of this type with so many healthy and idle cards. */
  public boolean mayFit(NodeType type, int healthy, int idle) {
    return idle >= idleGpus
        && (healthy > 0 || pod.gpuClaims().isEmpty())
        && NodeRules.isOpenTo(pod.tolerations(), type);
  }

  public boolean fits(NodeState node) {
    return node.idleGpus().size() >= idleGpus
        && allowedOn(node)
        && hasRoomBesidesGpus(node)
        && CardFit.fits(pod, node, NodeRanker.ALL_GPUS);
  }

  /** Like {@link #fits}, for a node that it is known to be allowed on. */
  public boolean hasRoom(NodeState node) {
    return node.idleGpus().size() >= idleGpus
        && hasRoomBesidesGpus(node)
        && CardFit.fits(pod, node, NodeRanker.ALL_GPUS);
  }

  /** How many such pods a node has room for, cards aside, up to a limit. */
  public int copiesBesidesGpus(NodeState node, int limit) {
    long copies = Math.min(limit, node.free(Resource.PODS));
    copies =
        copies(node.free(Resource.MEMORY), memory, copies(node.free(Resource.CPU), cpu, copies));
    for (int i = 0; i < extended.size(); i++) {
      copies = copies(node.free(extended.get(i)), pod.requests().get(extended.get(i)), copies);
    }
    return (int) copies;
  }

  /**
   * How often an amount goes into what is free, up to a limit. Dividing is slow, and seldom needed.
   */
  public static long copies(long free, long each, long limit) {
    return free < each
        ? 0
        : each == 0 || limit <= 1 ? limit : free - each < each ? 1 : Math.min(limit, free / each);
  }

  /** Whether the node's readiness, cordon, taints and labels let the pod on. */
  public boolean allowedOn(NodeState node) {
    return (node.open() && !selectsNodes) || NodeRules.allow(pod, node);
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
  public boolean mayFitEmptied(Columns columns, int slot) {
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
    return fits(emptied) && hasPortsFree(emptied);
  }

  public boolean hasPortsFree(NodeState node) {
    return PodRules.takenPort(pod.hostPorts(), node) == null;
  }

  private static boolean exceeds(long amount, Resource resource, NodeState node) {
    return amount > node.allocatable(resource) && amount > node.free(resource);
  }

  /** Whether an allocation has room, on its own cards, on a node that does not yet hold it. */
  public static boolean fitsOnItsGpus(Allocation allocation, NodeState node) {
    NodeFit fit = new NodeFit(allocation.pod());
    return fit.allowedOn(node)
        && fit.hasRoomBesidesGpus(node)
        && CardFit.fits(allocation.pod(), node, NodeRanker.ALL_GPUS)
        && CardFit.fitsOnItsGpus(allocation, node)
        && PodRules.takenPort(allocation.pod().hostPorts(), node) == null;
  }
}
