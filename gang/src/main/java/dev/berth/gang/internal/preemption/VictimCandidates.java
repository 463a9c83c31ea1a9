package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.EvictionReason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lists who may be taken for one request, and by what right. */
public final class VictimCandidates {
  /** How often a job can lose its reservation in one dispatch, so that no eviction rule loops. */
  private static final int MAX_LOST_RESERVATIONS = 16;

  private final DispatcherState state;
  private final ClusterState cluster;
  private final PlacementRequest request;
  private final Job job;
  private final @Nullable String tenantNeedingCards;

  /** Whether the plan is for a hold, which waits for running pods and evicts none. */
  private final boolean waitsForRunningPods;

  private final IdentityHashMap<Job, Optional<EvictionReason>> rights = new IdentityHashMap<>();
  private final IdentityHashMap<Job, Optional<Victim>> gangs = new IdentityHashMap<>();
  private final Map<String, Integer> positions = new HashMap<>();
  private Predicate<Pod> needed = pod -> false;

  VictimCandidates(DispatcherState state, PlacementRequest request, boolean waitsForRunningPods) {
    this.state = state;
    this.cluster = state.cluster();
    this.request = request;
    this.job = request.job();
    this.waitsForRunningPods = waitsForRunningPods;
    boolean allNeedCards =
        request.podSets().stream().noneMatch(podSet -> podSet.pod().gpuClaims().isEmpty());
    this.tenantNeedingCards =
        job.guaranteed() && allNeedCards ? job.spec().tenant().orElseThrow() : null;
  }

  static boolean couldBeOne(Allocation allocation) {
    return !allocation.isTerminating() && !allocation.pod().kind().permanent();
  }

  /** False if there is surely nobody whom this request may evict. */
  public static boolean mayExist(DispatcherState state, PlacementRequest request) {
    Job job = request.job();
    if (!job.spec().preempts() || job.opportunistic()) {
      return false;
    }
    if (job.guaranteed() && (state.jobs().index().hasBorrowers() || !request.elastic())) {
      return true;
    }
    return !request.elastic() && state.preemption().mayEvictAny(job, request.least());
  }

  /** From now on, leaves out the pods that a member must be near. Returns false if none must. */
  boolean excludeAffinityTargets() {
    boolean any = false;
    for (PodSet podSet : request.podSets()) {
      for (PodAffinity term : podSet.pod().podAffinities()) {
        if (term.required() && !term.anti()) {
          needed = needed.or(pod -> term.selects(podSet.pod().namespace(), pod));
          any = true;
        }
      }
    }
    gangs.clear();
    return any;
  }

  /** Whether some other job of the tenant could give up quota to this one. */
  boolean couldFreeQuota() {
    return state.jobs().index().allocatedJobs().stream()
        .filter(other -> !other.equals(job))
        .anyMatch(
            other ->
                other.guaranteed()
                    && other.spec().tenant().equals(job.spec().tenant())
                    && (waitsForRunningPods || state.preemption().outranks(job, other)));
  }

  /** Returns all that may be taken, stopping once there are more than {@code most}. */
  List<Victim> all(int most) {
    return matching(victim -> true, most);
  }

  /** Like {@link #all}, for those that are in a lower tier than a cost. */
  List<Victim> inLowerTierThan(PreemptionCost cost, int most) {
    return matching(victim -> victim.cost().compareTier(cost) < 0, most);
  }

  private List<Victim> matching(Predicate<Victim> wanted, int most) {
    List<Victim> found = new ArrayList<>();
    List<Victim> ofJob = new ArrayList<>();
    for (Job other : state.jobs().index().allocatedJobs()) {
      if (found.size() > most) {
        break;
      }
      if (isBeyondItsRights(other)) {
        continue;
      }
      addAll(other, other.allocations(), ofJob, true);
      ofJob.removeIf(wanted.negate());
      found.addAll(ofJob);
      ofJob.clear();
    }
    return found;
  }

  /** A cheap test that spares looking up a job's pods. */
  private boolean isBeyondItsRights(Job other) {
    return !waitsForRunningPods
        && !job.guaranteed()
        && !other.equals(job)
        && (other.guaranteed() || rightOver(other) == null);
  }

  /**
   * Returns a node without its leaving pods and all that the request has a right to, protected or
   * not.
   */
  NodeState withoutAllVictims(NodeState node) {
    return node.keeping(
        allocation ->
            !allocation.isTerminating()
                && !(couldBeOne(allocation)
                    && allocation.owner() instanceof Job other
                    && !other.equals(job)
                    && rightTo(other, allocation) != null));
  }

  /** Returns what may be taken to make room on one node. */
  List<Victim> on(NodeState node) {
    if (node.allocationCount() == 0) {
      return List.of();
    }
    List<Victim> found = new ArrayList<>(node.allocationCount());
    for (int i = 0; i < node.allocationCount(); i++) {
      if (node.allocation(i).owner() instanceof Job other && isFirstOf(other, node, i)) {
        List<Allocation> here =
            other.size() == 1 ? List.of(node.allocation(i)) : membersOn(node, other);
        addAll(other, here, found, false);
      }
    }
    return found;
  }

  /** Cards that another tenant has bound never become this request's, whoever is taken there. */
  boolean isOutOfReach(NodeState node) {
    return tenantNeedingCards != null && cluster.cells().belongsToOthers(node, tenantNeedingCards);
  }

  /** If some of them could be extras, they are in the order submitted. */
  private List<Allocation> membersOn(NodeState node, Job other) {
    List<Allocation> here = new ArrayList<>(node.allocations());
    here.removeIf(allocation -> !other.equals(allocation.owner()));
    if (here.size() > 1 && other.present() > other.minimum()) {
      if (!positions.containsKey(here.get(0).name())) {
        other.tasks().forEach(task -> positions.put(task.name(), positions.size()));
      }
      here.sort(
          Comparator.comparingInt(allocation -> positions.getOrDefault(allocation.name(), 0)));
    }
    return here;
  }

  private static boolean isFirstOf(Job other, NodeState node, int position) {
    for (int i = 0; i < position && other.size() > 1; i++) {
      if (other.equals(node.allocation(i).owner())) {
        return false;
      }
    }
    return true;
  }

  /**
   * With {@code everyChoice}, lists alternatives; otherwise victims that can all be taken together.
   */
  private void addAll(
      Job other, List<Allocation> allocations, List<Victim> found, boolean everyChoice) {
    if (other.equals(job)) {
      return;
    }
    EvictionReason toBreak = null;
    EvictionReason toCancel = null;
    int surplus = other.present() - other.minimum();
    // The youngest members are the first to go.
    for (int i = allocations.size() - 1; i >= 0; i--) {
      Allocation allocation = allocations.get(i);
      if (waitsForRunningPods && !allocation.isReserved()) {
        addBlocker(other, allocation, found);
        continue;
      }
      EvictionReason reason =
          couldBeOne(allocation) && job.spec().preempts() ? rightTo(other, allocation) : null;
      if (reason == null) {
        continue;
      }
      if (allocation.isReserved()) {
        toCancel = state.jobs().timesReservationLost(other) < MAX_LOST_RESERVATIONS ? reason : null;
        continue;
      }
      boolean extra =
          surplus > 0
              && other.canSpare(other.task(allocation.name()).role())
              && mayStop(other, List.of(allocation), reason);
      if (extra) {
        found.add(
            new Victim(
                other,
                Victim.Kind.EXTRA,
                reason,
                allocation,
                PreemptionCost.ofEviction(other, reason, false, List.of(allocation))));
        surplus -= everyChoice ? 0 : 1;
      }
      toBreak = (extra && !everyChoice) || toBreak == EvictionReason.CELL_OWNER ? toBreak : reason;
    }
    if (toCancel != null) {
      found.add(
          new Victim(
              other, Victim.Kind.RESERVATION, toCancel, null, PreemptionCost.ofReservation(other)));
    }
    if (toBreak != null) {
      wholeGang(other, allocations, toBreak).ifPresent(found::add);
      if (everyChoice
          && toBreak == EvictionReason.TENANT_PRIORITY
          && other.spec().lazyPreemption()) {
        found.add(gang(other, toBreak, other.liveAllocations()).asDemotion());
      }
    }
  }

  private Optional<Victim> wholeGang(Job other, List<Allocation> seen, EvictionReason reason) {
    Optional<Victim> known = other.size() == 1 ? null : gangs.get(other);
    if (known != null && known.isPresent() && known.get().reason() == reason) {
      return known;
    }
    List<Allocation> pods = other.size() == 1 ? seen : other.liveAllocations();
    Optional<Victim> victim =
        mayStop(other, pods, reason) ? Optional.of(gang(other, reason, pods)) : Optional.empty();
    if (other.size() > 1) {
      gangs.put(other, victim);
    }
    return victim;
  }

  private boolean mayStop(Job other, List<Allocation> pods, EvictionReason reason) {
    for (Allocation pod : pods) {
      if (pod.pod().kind().permanent()
          || needed.test(pod.pod())
          || (!Victim.overridesProtection(reason)
              && !other.task(pod.name()).member().evictable())) {
        return false;
      }
    }
    return !other.isSpared(state.now())
        && (Victim.overridesProtection(reason) || state.budgets().allow(pods))
        && (!Victim.isByPolicy(reason)
            || state.preemption().allowsCandidate(job, Job.usageOf(pods)));
  }

  private static Victim gang(Job other, EvictionReason reason, List<Allocation> pods) {
    PreemptionCost cost = PreemptionCost.ofEviction(other, reason, true, pods);
    return new Victim(other, Victim.Kind.GANG, reason, null, cost);
  }

  private static void addBlocker(Job other, Allocation allocation, List<Victim> found) {
    if (couldBeOne(allocation) && allocation.isLive()) {
      PreemptionCost cost = PreemptionCost.ofBlocker(other, allocation);
      found.add(new Victim(other, Victim.Kind.BLOCKER, null, allocation, cost));
    }
  }

  /** Returns by what right the request may take one allocation, or null if it may not. */
  private @Nullable EvictionReason rightTo(Job other, Allocation allocation) {
    if (other.guaranteed()) {
      return job.guaranteed() ? rightToGuaranteed(other, allocation) : null;
    }
    boolean amongTenants = cluster.hasCells() && cluster.cells().hasTenants(allocation.node());
    if (job.guaranteed() && amongTenants) {
      return EvictionReason.CELL_OWNER;
    }
    if (request.elastic()) {
      return null;
    }
    // On a node that has tenants, only a reclaim may take a borrower's room.
    EvictionReason right = rightOver(other);
    return amongTenants && right != EvictionReason.RECLAIM ? null : right;
  }

  private @Nullable EvictionReason rightOver(Job other) {
    // Most jobs are asked about once, and remembering those would cost more than the answer.
    return other.size() == 1
        ? state.preemption().right(job, request.least(), other)
        : rights
            .computeIfAbsent(
                other,
                unused ->
                    Optional.ofNullable(state.preemption().right(job, request.least(), other)))
            .orElse(null);
  }

  private @Nullable EvictionReason rightToGuaranteed(Job other, Allocation allocation) {
    if (other.spec().tenant().equals(job.spec().tenant())) {
      return !request.elastic() && state.preemption().outranks(job, other)
          ? EvictionReason.TENANT_PRIORITY
          : null;
    }
    return cluster.cells().exceedsSku(allocation.pod(), allocation.gpuCost(), allocation.node())
        ? EvictionReason.OVER_SKU
        : null;
  }
}
