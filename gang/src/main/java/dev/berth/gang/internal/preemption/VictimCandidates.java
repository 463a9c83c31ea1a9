package dev.berth.gang.internal.preemption;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Longs;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.policy.PreemptionRights;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.Occupants;
import dev.berth.gang.model.EvictionCost;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lists what one request may take, with what each victim costs and uses up. */
final class VictimCandidates implements VictimSource {
  /** How often a job can lose its reservation in one dispatch, so that no eviction rule loops. */
  private static final int MAX_LOST_RESERVATIONS = 16;

  private static final int MAX_SETS_TO_JOIN = 32;

  private record Candidate(
      Gang gang, List<Placement> placements, boolean wholeGang, Duration unsavedTime)
      implements EvictionCost.Candidate {
    @Override
    public long workLost() {
      return WorkLost.of(this);
    }
  }

  private final DispatcherState state;
  private final Job job;
  private final VictimRights rights;
  private final boolean withShielded;
  private final boolean reclaims;
  private final Map<Object, Allowance> allowances = new HashMap<>();
  private final Sharers sharers;
  private List<Victim> found = new ArrayList<>();

  /**
   * By queue number: the least rank of its pods at priority zero, and whether it is the job's own.
   */
  private final long[] ranksByQueue;

  private final boolean[] ownQueues;

  /** The nodes of jobs that may be cheaper than their priority and age suggest. */
  private final BitSet unbounded = new BitSet();

  private final long now;

  /** In its own queue and tenant, no job of this priority or more is a victim as a whole. */
  private final long safePriority;

  private final boolean guaranteed;
  private final int ownTenant;

  /** Which of those to which it has a right are listed. */
  enum Listed {
    /** Those that it may take. */
    ALLOWED,
    /** The same, but for the borrowers of other queues. */
    WITHOUT_RECLAIM,
    /** Also those that it may not take. */
    WITH_SHIELDED
  }

  VictimCandidates(DispatcherState state, Job job, VictimRights rights, Listed listed) {
    this.state = state;
    this.job = job;
    this.rights = rights;
    sharers = new Sharers(state, this::alone);
    withShielded = listed == Listed.WITH_SHIELDED;
    reclaims = listed != Listed.WITHOUT_RECLAIM && rights.policy().mayReclaim();
    now = state.now().getEpochSecond();
    safePriority =
        !state.preemption().judgesJobsAlike()
            ? Long.MAX_VALUE
            : job.priority() + (state.ordering().order().preempts() ? 1L : 0);
    guaranteed = job.guaranteed();

    state.occupants().rows();
    ownTenant = guaranteed ? state.occupants().tenant(job.spec().tenant().orElseThrow()) : 0;
    List<String> queues = state.occupants().queues();
    String ownQueue = state.queueOf(job);
    ranksByQueue = new long[queues.size()];
    ownQueues = new boolean[queues.size()];
    for (int i = 0; i < queues.size(); i++) {
      ownQueues[i] = queues.get(i).equals(ownQueue);
      ranksByQueue[i] =
          ownQueues[i]
              ? PreemptionCost.rank(PreemptionCost.Tier.OWN_QUEUES_GANG, 0)
              : reclaims && rights.mayReclaimFrom(queues.get(i), !withShielded)
                  ? PreemptionCost.rank(PreemptionCost.Tier.BORROWED_GANG, 0)
                  : NEVER;
    }
    for (Job other : Iterables.concat(state.jobs().withExtras(), state.jobs().belowMinimum())) {
      if (guaranteed || rights.over(other) != null) {
        other.allocations().forEach(pod -> unbounded.set(state.ledger().nodeOf(pod).slot()));
      }
    }
  }

  @Override
  public long leastRank(int slot, long[] row, int entry) {
    if (unbounded.get(slot)) {
      return 0;
    }
    if (guaranteed || row[entry + Occupants.TENANT] != 0) {
      return guaranteed ? leastRankForOwner(row, entry) : NEVER;
    }
    int queue = (int) row[entry + Occupants.QUEUE];
    long priority = row[entry + Occupants.PRIORITY];
    if (queue >= ranksByQueue.length
        || ranksByQueue[queue] == NEVER
        || (ownQueues[queue] ? priority >= safePriority : !rights.mayReclaimOn(slot))) {
      return NEVER;
    }
    return row[entry + Occupants.KIND] == Occupants.RESERVED ? 0 : ranksByQueue[queue] + priority;
  }

  @Override
  public @Nullable BitSet nodes() {
    if (guaranteed) {
      return null;
    }
    List<BitSet> sets = new ArrayList<>();
    for (int i = 0; i < ranksByQueue.length && sets.size() <= MAX_SETS_TO_JOIN; i++) {
      if (ranksByQueue[i] != NEVER) {
        sets.addAll(state.occupants().nodesOf(i, ownQueues[i] ? safePriority : Long.MAX_VALUE));
      }
    }
    if (sets.size() > MAX_SETS_TO_JOIN) {
      return null;
    }
    BitSet nodes = (BitSet) unbounded.clone();
    sets.forEach(nodes::or);
    return nodes;
  }

  @Override
  public boolean isWorthImproving() {
    return true;
  }

  /** At best, every pod is a borrower's. */
  @Override
  public @Nullable Floor floor() {
    long borrowed = PreemptionCost.rank(PreemptionCost.Tier.BORROWED_GANG, 0);
    EntryCosts atBest =
        new EntryCosts() {
          @Override
          public long leastRank(int slot, long[] row, int entry) {
            return row[entry + Occupants.KIND] == Occupants.RESERVED
                ? 0
                : borrowed + row[entry + Occupants.PRIORITY];
          }

          @Override
          public long leastWork(int slot, long[] row, int entry) {
            return VictimCandidates.this.leastWork(slot, row, entry);
          }
        };
    long offset =
        Longs.contains(ranksByQueue, borrowed)
            ? 0
            : PreemptionCost.rank(PreemptionCost.Tier.OWN_QUEUES_GANG, 0) - borrowed;
    return guaranteed ? null : new Floor(VictimCandidates.class, atBest, now, offset, unbounded);
  }

  private long leastRankForOwner(long[] row, int entry) {
    long tenant = row[entry + Occupants.TENANT];
    long priority = row[entry + Occupants.PRIORITY];
    boolean own = Math.abs(tenant) == ownTenant;
    if (own ? priority >= safePriority : tenant > 0) {
      return NEVER;
    }
    PreemptionCost.Tier tier =
        own
            ? PreemptionCost.Tier.DEMOTION
            : tenant < 0 ? PreemptionCost.Tier.OVER_SKU_GANG : PreemptionCost.Tier.BORROWED_GANG;
    return row[entry + Occupants.KIND] == Occupants.RESERVED
        ? 0
        : PreemptionCost.rank(tier, priority);
  }

  @Override
  public long leastWork(int slot, long[] row, int entry) {
    return state.settings().evictionCost() != null
        ? 0
        : WorkLost.shareOf(
            WorkLost.size(row[entry + Occupants.GPU], row[entry + Occupants.CPU]),
            row[entry + Occupants.GANG_GPU],
            row[entry + Occupants.GANG_PODS],
            Math.max(0, now - row[entry + Occupants.SAVED]));
  }

  @Override
  public List<Victim> of(Job other) {
    return sharers.victimsOf(other, withShielded);
  }

  private List<Victim> alone(Job other) {
    EvictionReason overJob = other.equals(job) ? null : rights.over(other);
    overJob = overJob == EvictionReason.RECLAIM && !reclaims ? null : overJob;
    if (overJob == null && (!job.guaranteed() || other.equals(job))) {
      return List.of();
    }
    found = new ArrayList<>(1);
    addAll(other, overJob);
    return found;
  }

  private void addAll(Job other, @Nullable EvictionReason overJob) {
    List<Allocation> live = other.liveAllocations();
    Map<Layout.Part, List<Allocation>> segments =
        other.hasLayout() ? bySegment(other, live) : Map.of();
    EvictionReason toBreak = null;
    for (int i = live.size() - 1; i >= 0; i--) {
      Allocation pod = live.get(i);
      EvictionReason reason = rights.to(other, pod, overJob);
      Layout.Part segment = other.hasLayout() ? Layout.unitOf(other.task(pod.name())) : null;
      // A segment is listed once, at its last pod to which there is a right.
      List<Allocation> unit =
          segment == null ? List.of(pod) : reason == null ? null : segments.remove(segment);
      if (reason != null && unit != null && other.canSpare(unit)) {
        add(other, Victim.Kind.EXTRA, reason, unit, i);
      }
      toBreak =
          reason == null || reason == EvictionReason.ELASTIC_EXTRA
              ? toBreak
              : reason == EvictionReason.CELL_OWNER || toBreak == null ? reason : toBreak;
    }
    if (other.reservation() != null) {
      List<Allocation> reserved = state.ledger().reservationsOf(other);
      addReservation(other, reserved, overJob);
      live.addAll(reserved);
    }
    if (toBreak != null) {
      add(other, Victim.Kind.GANG, toBreak, live, 0);
    }
  }

  private static Map<Layout.Part, List<Allocation>> bySegment(Job other, List<Allocation> live) {
    Map<Layout.Part, List<Allocation>> segments = new HashMap<>();
    live.forEach(
        pod ->
            segments
                .computeIfAbsent(Layout.unitOf(other.task(pod.name())), unused -> new ArrayList<>())
                .add(pod));
    return segments;
  }

  /** A hold is no victim: whoever may pass it plans without it. */
  private void addReservation(
      Job other, List<Allocation> reserved, @Nullable EvictionReason overJob) {
    if (other.hasHold()
        || (other.reserves(Reservation.Kind.PREEMPTION)
            && state.jobs().restraints().pinned().contains(other))
        || state.jobs().timesReservationLost(other) >= MAX_LOST_RESERVATIONS) {
      return;
    }
    reserved.stream()
        .map(pod -> rights.to(other, pod, overJob))
        .filter(
            reason ->
                reason != null && (reason != EvictionReason.ELASTIC_EXTRA || other.minimumMet()))
        .findFirst()
        .ifPresent(reason -> add(other, Victim.Kind.RESERVATION, reason, reserved, 0));
  }

  private void add(
      Job other, Victim.Kind kind, EvictionReason reason, List<Allocation> pods, int member) {
    // Taking the room that is kept for a replacement loses as much as evicting the gang.
    boolean repair = kind == Victim.Kind.RESERVATION && other.keepsRoomForRepair();
    boolean whole = kind == Victim.Kind.GANG || repair;
    List<Allocation> harmed =
        repair
            ? other.liveAllocations()
            : other.reservation() == null
                ? pods
                : pods.stream().filter(Allocation::isLive).toList();
    if (Iterables.any(pods, Allocation::permanent)
        || (kind != Victim.Kind.RESERVATION
            && state.jobs().restraints().spared().containsEntry(job, other))) {
      return;
    }
    Reason shield = Victim.overridesProtection(reason) ? null : shield(other, harmed, whole);
    shield = shield == null ? state.budgets().overlapOn(harmed) : shield;
    shield =
        !harmed.isEmpty() && other.isSpared(state.now()) ? Obstacles.refusedByHost(other) : shield;
    if (shield == null
        && !other.lenders().isEmpty()
        && !other.guaranteed()
        && (reason == EvictionReason.PRIORITY
            || reason == EvictionReason.ORDER
            || reason == EvictionReason.ELASTIC_EXTRA)) {
      shield = rights.policy().whyNotReclaimedRoom(other.lenders());
    }
    if (shield == null
        && reason == EvictionReason.RECLAIM
        && kind != Victim.Kind.EXTRA
        && !other.lenders().isEmpty()) {
      shield = rights.policy().whyNotReclaimAgain(other);
    }
    List<Allowance.Draw> draws = draws(other, kind, reason, pods);
    boolean allowed = shield == null && Iterables.all(draws, Allowance.Draw::fits);
    boolean lazy =
        kind == Victim.Kind.GANG
            && reason == EvictionReason.TENANT_PRIORITY
            && other.spec().lazyPreemption();
    if (!allowed && !withShielded && !lazy) {
      return;
    }
    PreemptionCost.Tier tier =
        !allowed
            ? PreemptionCost.Tier.SHIELDED
            : harmed.isEmpty()
                ? PreemptionCost.Tier.RESERVATION
                : PreemptionCost.tierOf(
                    reason,
                    whole,
                    Iterables.any(draws, Allowance.Draw::overdraws),
                    other.guaranteed());
    PreemptionCost cost =
        PreemptionCost.of(
            PreemptionCost.rank(tier, other.priority()),
            workLost(other, harmed, whole),
            kind == Victim.Kind.GANG,
            harmed,
            other.sequence(),
            member);
    Victim victim = new Victim(other, kind, reason, pods, cost, draws, shield);
    if (allowed || withShielded) {
      found.add(victim);
    }
    if (lazy) {
      found.add(victim.asDemotion());
    }
  }

  private @Nullable Reason shield(Job other, List<Allocation> harmed, boolean whole) {
    for (Allocation pod : harmed) {
      if (!other.task(pod.name()).member().evictable()) {
        return Obstacles.notEvictable(other, pod);
      }
    }
    Instant until = whole ? other.shieldedUntil(state.now()) : null;
    return until == null ? null : Obstacles.minRuntime(other, Duration.between(state.now(), until));
  }

  private long workLost(Job other, List<Allocation> harmed, boolean whole) {
    if (harmed.isEmpty()
        || (!other.minimumMet() && (other.reservation() == null || other.hasHold()))) {
      return 0;
    }
    Candidate candidate =
        new Candidate(
            other.spec(),
            Collections.unmodifiableList(harmed),
            whole,
            other.unsavedTime(state.now()));
    EvictionCost custom = state.settings().evictionCost();
    if (custom == null) {
      return candidate.workLost();
    }
    try {
      long cost = custom.of(candidate);
      checkState(cost >= 0, "the cost of gang \"%s\" is %s; return zero or more", other, cost);
      return cost;
    } catch (Throwable e) {
      throw PluginFailures.of("evictionCost", job.name(), e);
    }
  }

  private List<Allowance.Draw> draws(
      Job other, Victim.Kind kind, EvictionReason reason, List<Allocation> pods) {
    List<Allowance.Draw> draws = new ArrayList<>(0);
    if (kind == Victim.Kind.EXTRA) {
      draws.add(
          new Allowance.Draw(
              allowance(other, other.present() - other.minimum(), null), pods.size(), 1));
      for (String role : other.spec().roleMinimums().keySet()) {
        long count =
            pods.stream().filter(pod -> other.task(pod.name()).role().equals(role)).count();
        if (count > 0) {
          draws.add(
              new Allowance.Draw(
                  allowance(List.of(other, role), -other.missing(role), null), count, 1));
        }
      }
    }
    state
        .budgets()
        .selecting(pods)
        .forEach(
            (budget, count) -> {
              if (Victim.isBoundBy(budget, reason)) {
                Allowance left =
                    allowance(budget.name(), budget.allowed(), () -> Obstacles.budget(budget));
                draws.add(new Allowance.Draw(left, count, 1));
              }
            });
    // Whatever the right to a victim, its queue then has less to be reclaimed from.
    boolean reclaimed = reason == EvictionReason.RECLAIM;
    if (reclaims && (reclaimed || rights.policy().mayReclaimFrom(state.queueOf(other), false))) {
      boolean reserved = kind == Victim.Kind.RESERVATION;
      List<Allocation> counted =
          reserved || other.reservation() == null
              ? pods
              : pods.stream().filter(Allocation::isLive).toList();
      Resources cost = state.chargeFreedBy(other, counted);
      boolean withExtras = kind == Victim.Kind.GANG && other.hasExtras();
      Resources unit = withExtras ? state.chargeAlone(other, other.minimumOf(counted)) : cost;
      Map<Object, Long> units =
          reclaimed && withExtras ? unitsOfMinimums(other, counted) : Map.of();
      for (PreemptionRights.Loan loan : rights.policy().loans(other, cost, reserved)) {
        PreemptionRights.Borrowed borrowed = loan.borrowed();
        Resource name = borrowed.resource();
        long own = reclaimed && loan.decides() ? Math.max(1, unit.get(name)) : Allowance.UNBOUND;
        draws.add(
            new Allowance.Draw(
                allowance(borrowed.key(), borrowed.amount(), () -> Obstacles.guarantee(borrowed)),
                cost.get(name),
                units.getOrDefault(borrowed.key(), own)));
      }
    }
    return draws;
  }

  /** By each loan that one of a gang's possible minimums must borrow, the least of them. */
  private Map<Object, Long> unitsOfMinimums(Job gang, List<Allocation> pods) {
    Map<Object, Long> units = new HashMap<>();
    for (List<Allocation> minimum : PossibleMinimums.of(gang, pods)) {
      Resources cost = state.chargeAlone(gang, minimum);
      for (PreemptionRights.Loan loan : rights.policy().loans(gang, cost, false)) {
        if (loan.decides()) {
          long unit = Math.max(1, cost.get(loan.borrowed().resource()));
          units.merge(loan.borrowed().key(), unit, Math::min);
        }
      }
    }
    return units;
  }

  private Allowance allowance(Object key, long size, @Nullable Supplier<Reason> obstacle) {
    return allowances.computeIfAbsent(key, unused -> new Allowance(size, obstacle));
  }
}
