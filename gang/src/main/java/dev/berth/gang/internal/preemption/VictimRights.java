package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Slots;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.MinMemberTracker;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.NodeCapacity;
import dev.berth.gang.internal.policy.PreemptionRights;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionReason;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** By what right one request may take each allocation. Make one before anything is taken. */
public final class VictimRights {
  /** A preemptor whose victims are slow to leave evicts one further set, and then waits. */
  public static final int MAX_LEAVING_SETS = 2;

  private final DispatcherState state;
  private final ClusterState cluster;
  private final PlacementRequest request;
  private final Job job;
  private final PreemptionRights policy;

  /** The only nodes on which reclaiming can help, if the card model matters. */
  private final @Nullable BitSet claimable;

  private final Map<Resource, Boolean> shortages = new HashMap<>();

  VictimRights(DispatcherState state, PlacementRequest request) {
    this.state = state;
    this.cluster = state.cluster();
    this.request = request;
    this.job = request.job();
    Resources peersExtras = Resources.none();
    for (Job other : state.jobs().withExtras()) {
      if (state.preemption().isPeer(job, other)) {
        peersExtras = peersExtras.plus(Victim.total(other.liveAllocations()));
      }
    }
    policy = state.preemption().rightsOf(job, request.leastCost(), peersExtras, this::isShort);
    // Under a maximum, a borrower on any node may be what is in the way.
    long cards =
        request.podSets().stream()
            .mapToLong(podSet -> podSet.pod().requests().get(Resource.GPU))
            .min()
            .orElse(0);
    Set<String> models =
        cards > 0 && job.chargesModels() && policy.mayReclaim() && !state.isOverLimit(request)
            ? policy.claimableModels(cards)
            : null;
    claimable = models == null ? null : state.jobs().cardModels().nodesWith(models);
  }

  /** See {@link PreemptionRights#mayReclaimFrom}. */
  boolean mayReclaimFrom(String queue, boolean ifItBorrows) {
    return policy.mayReclaimFrom(queue, ifItBorrows)
        && (claimable == null || !ifItBorrows || policy.mayBorrowItsModels(queue));
  }

  boolean mayReclaimOn(int slot) {
    return claimable == null || claimable.get(slot);
  }

  static boolean evictsAtAll(Job job) {
    return job.spec().preempts() && !job.opportunistic();
  }

  /** False if there is surely nobody whom this request may evict now. */
  public static boolean mayExist(DispatcherState state, PlacementRequest request) {
    Job job = request.job();
    if (!evictsAtAll(job) || job.leavingVictims().size() >= MAX_LEAVING_SETS) {
      return false;
    }
    return (job.guaranteed() && (state.jobs().index().hasBorrowers() || !request.elastic()))
        || (!request.elastic() && state.mayPreempt(state.queueOf(job), job.priority()))
        || state.preemption().mayReclaim(job, request.leastCost());
  }

  PreemptionRights policy() {
    return policy;
  }

  /** Whether the request would lack a resource on free room even if it asked for no other. */
  private boolean isShort(Resource resource) {
    if (resource.gpuModel().isPresent()) {
      return isShort(Resource.GPU);
    }
    return shortages.computeIfAbsent(
        resource,
        unused -> !new MinMemberTracker(request).reachable(podSet -> roomFor(podSet, resource)));
  }

  private int roomFor(PodSet podSet, Resource resource) {
    Pod pod = podSet.pod();
    boolean cards = resource.equals(Resource.GPU) && !pod.gpuClaims().isEmpty();
    long asked = pod.requests().get(resource);
    long room = asked == 0 && !cards ? podSet.size() : 0;
    BitSet allowed = cluster.allowedNodes(request, podSet);
    BitSet roomy = cards ? podSet.fit().candidates(cluster.ledger().columns()) : null;
    for (int slot = Slots.next(allowed, roomy, 0);
        slot >= 0 && room < podSet.size();
        slot = Slots.next(allowed, roomy, slot + 1)) {
      NodeState node = cluster.ledger().at(slot);
      long here =
          cards
              ? NodeCapacity.cardRoom(pod, node, NodeRanker.ALL_GPUS)
              : node.free(resource) / asked;
      room += here > 0 && podSet.fit().fitsEmptied(node) ? Math.min(here, podSet.size()) : 0;
    }
    return (int) room;
  }

  /** Returns the right over a job that does not depend on where its pods are, or null. */
  @Nullable EvictionReason over(Job other) {
    if (other.guaranteed()) {
      boolean ownTenant =
          job.guaranteed()
              && other.spec().tenant().equals(job.spec().tenant())
              && !request.elastic();
      return !ownTenant
          ? null
          : state.preemption().outranks(job, other)
              ? EvictionReason.TENANT_PRIORITY
              : overPeer(other);
    }
    if (other.isStalled() && !request.elastic()) {
      return EvictionReason.BELOW_MINIMUM;
    }
    EvictionReason right = policy.over(other);
    if (request.elastic()) {
      return right == EvictionReason.RECLAIM ? right : null;
    }
    return right != null ? right : overPeer(other);
  }

  private @Nullable EvictionReason overPeer(Job other) {
    if (state.ordering().mayEvict(job, other)) {
      return EvictionReason.ORDER;
    }
    return other.hasExtras() && state.preemption().isPeer(job, other)
        ? EvictionReason.ELASTIC_EXTRA
        : null;
  }

  /** Returns the right to one allocation of a job, given the right {@link #over} it, or null. */
  @Nullable EvictionReason to(Job other, Allocation allocation, @Nullable EvictionReason overJob) {
    if (other.guaranteed()) {
      boolean crowds =
          job.guaranteed()
              && !other.spec().tenant().equals(job.spec().tenant())
              && cluster
                  .cells()
                  .exceedsSku(allocation.pod(), allocation.gpuCost(), allocation.node());
      return crowds ? EvictionReason.OVER_SKU : overJob;
    }
    if (!cluster.hasCells() || !cluster.cells().hasTenants(allocation.node())) {
      return overJob == EvictionReason.RECLAIM
              && !mayReclaimOn(cluster.ledger().nodeOf(allocation).slot())
          ? null
          : overJob;
    }
    if (job.guaranteed()) {
      return EvictionReason.CELL_OWNER;
    }
    // On a node that has tenants, priority does not count among borrowers.
    return overJob == EvictionReason.RECLAIM || overJob == EvictionReason.BELOW_MINIMUM
        ? overJob
        : null;
  }

  /**
   * Returns a node without its leaving pods and all that the request has a right to, protected or
   * not.
   */
  NodeState withoutAllVictims(NodeState node) {
    return node.keeping(allocation -> !allocation.isTerminating() && !mayTake(allocation));
  }

  /** Whether it has a right to a pod, protected or not. */
  boolean mayTake(Allocation pod) {
    return !pod.permanent()
        && pod.owner() instanceof Job other
        && !other.equals(job)
        && to(other, pod, over(other)) != null;
  }
}
