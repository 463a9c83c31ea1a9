package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Who may be taken for one ask, and at what cost. */
final class Victims {
  /** How often a job can lose its reservation in one dispatch, so that no eviction rule loops. */
  private static final int MAX_OUTBID = 16;

  private final Office office;
  private final Workspace space;
  private final Ask ask;
  private final Job job;
  private final @Nullable String tenantNeedingCards;

  /** Whether running pods are to be outwaited, not evicted. */
  final boolean patient;

  private final IdentityHashMap<Job, SharingRules.Right> rights = new IdentityHashMap<>();
  private final IdentityHashMap<Job, Optional<Victim>> gangs = new IdentityHashMap<>();
  private final Map<String, Integer> positions = new HashMap<>();
  private Predicate<Pod> needed = pod -> false;

  Victims(Office office, Ask ask, boolean patient) {
    this.office = office;
    this.space = office.space;
    this.ask = ask;
    this.job = ask.job;
    this.patient = patient;
    boolean allNeedCards =
        ask.groups.stream().noneMatch(group -> group.pod().gpuClaims().isEmpty());
    this.tenantNeedingCards =
        job.guaranteed() && allNeedCards ? job.terms.tenant().orElseThrow() : null;
  }

  static boolean couldBeOne(Allocation allocation) {
    return allocation.state() != Placement.State.TERMINATING
        && !allocation.pod().kind().permanent();
  }

  /** False if there is surely nobody whom this ask may evict. */
  static boolean mayExist(Office office, Ask ask) {
    Job job = ask.job;
    if (!job.terms.preempts() || job.opportunistic()) {
      return false;
    }
    if (job.guaranteed() && (office.roster.hasBorrowers() || !ask.elastic)) {
      return true;
    }
    return !ask.elastic && office.rules.mayEvictAny(job, ask.least());
  }

  /** From now on, leaves out the pods that a member must be near. Returns false if none must. */
  boolean spareNeighbours() {
    boolean any = false;
    for (Ask.Group group : ask.groups) {
      for (PodAffinity term : group.pod().podAffinities()) {
        if (term.required() && !term.anti()) {
          needed = needed.or(pod -> term.selects(group.pod().namespace(), pod));
          any = true;
        }
      }
    }
    gangs.clear();
    return any;
  }

  /** Returns the demotion that could stand in for a victim, or else that victim. */
  static Victim lazily(Victim victim) {
    Job other = victim.job();
    if (victim.kind() != Victim.Kind.GANG
        || victim.claim() != Victim.Claim.OWN
        || !other.terms.lazyPreemption()) {
      return victim;
    }
    Cost cost = victim.cost();
    return new Victim(
        other,
        Victim.Kind.DEMOTION,
        victim.claim(),
        null,
        new Cost(5, cost.level(), 1, cost.cards(), cost.pods(), cost.youth()));
  }

  /** Whether some other job of the tenant could give up quota to this one. */
  boolean couldFreeQuota() {
    return office.roster.holders().stream()
        .filter(other -> !other.equals(job))
        .anyMatch(
            other ->
                other.guaranteed()
                    && other.terms.tenant().equals(job.terms.tenant())
                    && (patient || office.rules.outranks(job, other)));
  }

  /** Returns all that may be taken, stopping once there are more than {@code most}. */
  List<Victim> all(int most) {
    return matching(victim -> true, most);
  }

  /** Like {@link #all}, for those that are less grave than a cost. */
  List<Victim> lessGraveThan(Cost cost, int most) {
    return matching(victim -> victim.cost().compareGravity(cost) < 0, most);
  }

  private List<Victim> matching(Predicate<Victim> wanted, int most) {
    List<Victim> found = new ArrayList<>();
    List<Victim> ofJob = new ArrayList<>();
    for (Job other : office.roster.holders()) {
      if (found.size() > most) {
        break;
      }
      if (isBeyondItsRights(other)) {
        continue;
      }
      addAll(other, other.allocations(space.ledger, state -> true), ofJob, true);
      ofJob.removeIf(wanted.negate());
      found.addAll(ofJob);
      ofJob.clear();
    }
    return found;
  }

  /** A quick no, before a job's pods are looked up. */
  private boolean isBeyondItsRights(Job other) {
    return !patient
        && !job.guaranteed()
        && !other.equals(job)
        && (other.guaranteed() || rightOver(other) == SharingRules.Right.NONE);
  }

  /**
   * Returns a node without its leaving pods and all that the ask has a claim on, protected or not.
   */
  NodeState atBest(NodeState node) {
    return node.keeping(
        allocation ->
            allocation.state() != Placement.State.TERMINATING
                && !(couldBeOne(allocation)
                    && allocation.owner() instanceof Job other
                    && !other.equals(job)
                    && claimOn(other, allocation) != null));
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
            other.seats.size() == 1 ? List.of(node.allocation(i)) : membersOn(node, other);
        addAll(other, here, found, false);
      }
    }
    return found;
  }

  /** Cards that another tenant has bound never become this ask's, whoever is taken there. */
  boolean isOutOfReach(NodeState node) {
    return tenantNeedingCards != null && space.cells.belongsToOthers(node, tenantNeedingCards);
  }

  /** If some of them could be extras, they are in the order submitted. */
  private List<Allocation> membersOn(NodeState node, Job other) {
    List<Allocation> here = new ArrayList<>(node.allocations());
    here.removeIf(allocation -> !other.equals(allocation.owner()));
    if (here.size() > 1 && other.present() > other.minimum()) {
      if (!positions.containsKey(here.get(0).name())) {
        other.seats.keySet().forEach(pod -> positions.put(pod, positions.size()));
      }
      here.sort(
          Comparator.comparingInt(allocation -> positions.getOrDefault(allocation.name(), 0)));
    }
    return here;
  }

  private static boolean isFirstOf(Job other, NodeState node, int position) {
    for (int i = 0; i < position && other.seats.size() > 1; i++) {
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
    Victim.Claim toBreak = null;
    Victim.Claim toCancel = null;
    int surplus = other.present() - other.minimum();
    // The youngest members are the first to go.
    for (int i = allocations.size() - 1; i >= 0; i--) {
      Allocation allocation = allocations.get(i);
      if (patient && allocation.state() != Placement.State.RESERVED) {
        addBlocker(other, allocation, found);
        continue;
      }
      Victim.Claim claim =
          couldBeOne(allocation) && job.terms.preempts() ? claimOn(other, allocation) : null;
      if (claim == null) {
        continue;
      }
      if (allocation.state() == Placement.State.RESERVED) {
        toCancel = office.outbid.count(other) < MAX_OUTBID ? claim : null;
        continue;
      }
      boolean extra =
          surplus > 0
              && other.canSpare(other.seat(allocation.name()).role())
              && mayStop(other, List.of(allocation), claim);
      if (extra) {
        found.add(
            new Victim(
                other,
                Victim.Kind.EXTRA,
                claim,
                allocation,
                cost(other, claim, 0, List.of(allocation))));
        surplus -= everyChoice ? 0 : 1;
      }
      toBreak =
          (extra && !everyChoice) || (toBreak != null && toBreak.compareTo(claim) < 0)
              ? toBreak
              : claim;
    }
    if (toCancel != null) {
      found.add(
          new Victim(
              other,
              Victim.Kind.RESERVATION,
              toCancel,
              null,
              new Cost(patient ? 3 : 0, other.priority(), 0, 0, 1)));
    }
    if (toBreak != null) {
      wholeGang(other, allocations, toBreak).ifPresent(found::add);
      if (everyChoice && toBreak == Victim.Claim.OWN && other.terms.lazyPreemption()) {
        Cost cost = cost(other, toBreak, 1, other.allocations(space.ledger, Job::isLive));
        found.add(lazily(new Victim(other, Victim.Kind.GANG, toBreak, null, cost)));
      }
    }
  }

  private Optional<Victim> wholeGang(Job other, List<Allocation> seen, Victim.Claim claim) {
    Optional<Victim> known = other.seats.size() == 1 ? null : gangs.get(other);
    if (known != null && known.isPresent() && known.get().claim() == claim) {
      return known;
    }
    List<Allocation> pods =
        other.seats.size() == 1 ? seen : other.allocations(space.ledger, Job::isLive);
    Optional<Victim> victim =
        mayStop(other, pods, claim)
            ? Optional.of(
                new Victim(other, Victim.Kind.GANG, claim, null, cost(other, claim, 1, pods)))
            : Optional.empty();
    if (other.seats.size() > 1) {
      gangs.put(other, victim);
    }
    return victim;
  }

  private boolean mayStop(Job other, List<Allocation> pods, Victim.Claim claim) {
    for (Allocation pod : pods) {
      if (pod.pod().kind().permanent()
          || needed.test(pod.pod())
          || (!claim.overridesProtection() && !other.seat(pod.name()).member().evictable())) {
        return false;
      }
    }
    return !other.sparedUntil.isAfter(office.now)
        && (claim.overridesProtection() || office.budgets.allow(pods))
        && (claim != Victim.Claim.OUTRANKED || office.rules.mayLose(job, ask.least(), pods));
  }

  private static Cost cost(Job other, Victim.Claim claim, int broken, List<Allocation> pods) {
    int tier =
        switch (claim) {
          case BORROWER, OUTRANKED -> 1;
          case BEYOND_SKU -> 3;
          case OWN -> 6;
        };
    long cards = 0;
    for (Allocation pod : pods) {
      cards += pod.gpuCost();
    }
    return new Cost(tier + broken, other.priority(), broken, cards, pods.size(), other.sequence);
  }

  private static void addBlocker(Job other, Allocation allocation, List<Victim> found) {
    if (couldBeOne(allocation) && Job.isLive(allocation.state())) {
      Optional<Instant> end = other.expectedEnd();
      int tier = end.isPresent() ? 0 : allocation.pod().kind() == Pod.Kind.BATCH ? 1 : 2;
      Cost cost =
          new Cost(tier, end.map(Instant::getEpochSecond).orElse(0L), 1, allocation.gpuCost(), 1);
      found.add(new Victim(other, Victim.Kind.BLOCKER, Victim.Claim.BORROWER, allocation, cost));
    }
  }

  private Victim.@Nullable Claim claimOn(Job other, Allocation allocation) {
    if (other.guaranteed()) {
      return job.guaranteed() ? claimOnGuaranteed(other, allocation) : null;
    }
    boolean amongTenants = space.hasCells() && space.cells.hasTenants(allocation.node());
    if (job.guaranteed() && amongTenants) {
      return Victim.Claim.BORROWER;
    }
    if (ask.elastic) {
      return null;
    }
    SharingRules.Right right = rightOver(other);
    boolean allowed =
        right == SharingRules.Right.RECLAIM
            || (right == SharingRules.Right.PRIORITY && !amongTenants);
    return allowed ? Victim.Claim.OUTRANKED : null;
  }

  private SharingRules.Right rightOver(Job other) {
    // Most jobs are asked about once, and remembering those would cost more than the answer.
    return other.seats.size() == 1
        ? office.rules.right(job, ask.least(), other)
        : rights.computeIfAbsent(other, unused -> office.rules.right(job, ask.least(), other));
  }

  private Victim.@Nullable Claim claimOnGuaranteed(Job other, Allocation allocation) {
    if (other.terms.tenant().equals(job.terms.tenant())) {
      return !ask.elastic && office.rules.outranks(job, other) ? Victim.Claim.OWN : null;
    }
    return space.cells.exceedsSku(allocation.pod(), allocation.gpuCost(), allocation.node())
        ? Victim.Claim.BEYOND_SKU
        : null;
  }
}
