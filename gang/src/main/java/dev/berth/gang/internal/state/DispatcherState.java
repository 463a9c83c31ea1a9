package dev.berth.gang.internal.state;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.placement.RoomCount;
import dev.berth.gang.internal.placement.Shortcuts;
import dev.berth.gang.internal.policy.FairShare;
import dev.berth.gang.internal.policy.PreemptionPolicy;
import dev.berth.gang.internal.policy.PriorityPreemption;
import dev.berth.gang.internal.policy.QueueOrder;
import dev.berth.gang.internal.policy.QuotaPolicy;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.model.EvictionCost;
import dev.berth.gang.model.EvictionRule;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The parts that events and decisions share. Each guards its own state, and rolls it back. */
public final class DispatcherState {
  /**
   * What a dispatcher is built with.
   *
   * @param startTimeout null unless stated, like {@code gangTimeout}
   */
  public record Settings(
      Comparator<Gang> order,
      @Nullable EvictionRule evictionRule,
      Duration reservationTimeout,
      Duration evictionRetry,
      Duration repairTimeout,
      @Nullable EvictionCost evictionCost,
      @Nullable Duration startTimeout,
      @Nullable Duration gangTimeout,
      int keepEnded,
      List<Consumer<GangEvent>> listeners) {}

  private final Settings settings;
  private final ClusterState cluster;
  private final JobStore jobs;
  private final DisruptionBudgets budgets;
  private final Timers timers;
  private final TenantCharging charging;
  private final JobOrdering ordering;
  private final Comparator<Job> jobOrder;
  private final StrictLine strictLine;
  private final UsageHistory history;
  private final UserTurns userTurns;
  private final JobLimits limits = new JobLimits(this);
  private final Undoable<SharingPolicy> policy;
  private final Undoable<HoldSetting> holds;
  private final MinRuntimes minRuntimes;
  private final Occupants occupants;
  private final Undoable<Boolean> heldQuotaCounts;

  public DispatcherState(Profile profile, Settings settings) {
    this.settings = settings;
    cluster = new ClusterState(profile, this::now);
    Ledger ledger = cluster.ledger();
    jobs = new JobStore(cluster.engine(), !settings.listeners().isEmpty());
    budgets = new DisruptionBudgets(ledger);
    timers = new Timers(ledger);
    charging = new TenantCharging(cluster, jobs);
    holds = new Undoable<>(ledger, HoldSetting.DEFAULT);
    occupants = new Occupants(cluster, jobs, this::policy);
    heldQuotaCounts = new Undoable<>(ledger, true);
    minRuntimes = new MinRuntimes(ledger, jobs, timers, this::preemption);
    ordering = new JobOrdering(this);
    jobOrder = ordering::compare;
    strictLine = new StrictLine(this);
    userTurns = new UserTurns(this);
    history = new UsageHistory(ledger, timers);
    PreemptionPolicy byPriority =
        new PriorityPreemption(settings.evictionRule(), jobs.index()::hasPriorityBelow);
    policy =
        new Undoable<>(
            ledger,
            new SharingPolicy(
                new QueueOrder() {}, new QuotaPolicy() {}, byPriority, new FairShare() {}, null));
  }

  public Settings settings() {
    return settings;
  }

  public ClusterState cluster() {
    return cluster;
  }

  public Ledger ledger() {
    return cluster.ledger();
  }

  public JobStore jobs() {
    return jobs;
  }

  public DisruptionBudgets budgets() {
    return budgets;
  }

  public Timers timers() {
    return timers;
  }

  /** The time of the latest dispatch. */
  public Instant now() {
    return timers.now();
  }

  public TenantCharging charging() {
    return charging;
  }

  /** The order of jobs within a queue. */
  public Comparator<Job> jobOrder() {
    return jobOrder;
  }

  public JobOrdering ordering() {
    return ordering;
  }

  public StrictLine strictLine() {
    return strictLine;
  }

  public UserTurns userTurns() {
    return userTurns;
  }

  public UsageHistory history() {
    return history;
  }

  public HoldSetting holds() {
    return holds.get();
  }

  public void setHolds(HoldSetting next) {
    holds.set(next);
  }

  public Occupants occupants() {
    return occupants;
  }

  public MinRuntimes minRuntimes() {
    return minRuntimes;
  }

  /**
   * False if no job of this queue, of this priority or lower, can evict other than by reclaim or as
   * a tenant.
   */
  public boolean mayPreempt(String queue, int priority) {
    return preemption().mayOutrankAny(queue, priority)
        || ordering.order().preempts()
        || Iterables.any(jobs.belowMinimum(), Job::isStalled)
        || Iterables.any(
            jobs.withExtras(), job -> job.priority() <= priority && queueOf(job).equals(queue));
  }

  /** Whether a member that leaves may have kept pods on other nodes from being evicted. */
  public boolean shieldsOthers(Allocation pod) {
    if (pod.isReserved()) {
      return false;
    }
    Job job = Job.owning(pod);
    return jobs.isASharer(pod.name())
        || (job.size() > 1
            && (pod.permanent()
                || !job.task(pod.name()).member().evictable()
                || !job.task(pod.name()).member().sharers().isEmpty()
                || budgets.selectsAny(pod.pod())));
  }

  public SharingPolicy policy() {
    return policy.get();
  }

  public void setPolicy(SharingPolicy next) {
    jobs.cardModels().setCharged(next.quota().chargesModels());
    history.setHalfLife(next.fairShare().halfLife());
    next.fairShare().use(history);
    ledger().replace(UsageFeed.to(cluster, policy().usage()), UsageFeed.to(cluster, next.usage()));
    policy.set(next);
  }

  public PreemptionPolicy preemption() {
    return policy().preemption();
  }

  public String queueOf(Job job) {
    return policy().order().queueOf(job.spec());
  }

  /**
   * Returns a count of the room that a request could wait for, on the nodes that have such an
   * allocation.
   */
  public RoomCount roomBehind(PlacementRequest request, Predicate<Allocation> which) {
    return RoomCount.now(cluster, request)
        .with(cluster.laterRoom().soon(), node -> node.hasAny(which));
  }

  /**
   * Whether pods on other nodes can keep a request out: through cells, a maximum, an exclusive
   * domain or a rule between pods.
   */
  public boolean reachesBeyondItsNodes(PlacementRequest request) {
    return hasLimit(request.job()) || fitReachesBeyondItsNodes(request);
  }

  /** The same, limits aside. */
  public boolean fitReachesBeyondItsNodes(PlacementRequest request) {
    return cluster.hasCells()
        || cluster.exclusive().anyClaimed()
        || !request.isLocal(cluster.engine());
  }

  public Shortcuts shortcuts() {
    return cluster.shortcuts();
  }

  /** Returns a placer that keeps to the job's quota. */
  public GangPlacer placer(PlacementRequest request) {
    return new GangPlacer(cluster, request, limits, () -> limits.preferred(request));
  }

  /** The limits that keep a request to the card models that its queue is guaranteed. */
  public List<GangPlacer.Limit> modelGuarantees(PlacementRequest request) {
    return !jobs.cardModels().areCharged()
        ? List.of()
        : policy().quota().modelGuarantees(request.job(), request.leastCost()).stream()
            .<GangPlacer.Limit>map(guarantee -> (job, more) -> guarantee.exceeded(more))
            .toList();
  }

  /** Returns the limit that a job would pass by taking more, or null. */
  public @Nullable Reason overLimit(Job job, Resources more) {
    // An exclusive gang is charged already for the cards that it keeps idle.
    return overLimit(
        job,
        more,
        job.isExclusive() && job.live() > 0
            ? more.minus(more.minus(ClosedCards.idle(cluster, job, job.liveAllocations())))
            : Resources.none());
  }

  /** Like {@link #overLimit(Job, Resources)}, where some of what is wanted is booked already. */
  public @Nullable Reason overLimit(Job job, Resources wanted, Resources booked) {
    Job ahead = strictLine.ahead(job);
    if (ahead != null) {
      return Reason.of(
          ReasonCode.BEHIND_ANOTHER,
          ahead.name(),
          "the order is strict, and " + ahead.name() + " is ahead of it");
    }
    QuotaPolicy quota = policy().quota();
    if (!hasLimit(job)) {
      return null;
    }
    Reason limit = quota.overLimit(job, wanted, booked);
    Job passed =
        limit == null && heldQuotaCounts.get() ? userTurns.passedBy(job, wanted, booked) : null;
    if (passed != null) {
      return Reason.of(
          ReasonCode.HELD_FOR_ANOTHER,
          passed.name(),
          "the rest of its user's limit is held for " + passed.name());
    }
    for (Job holder : limit == null && heldQuotaCounts.get() ? jobs.holders() : List.<Job>of()) {
      if (keepsGuaranteeFrom(holder, job)
          && quota.takesGuaranteeFrom(
              job, wanted, booked, requireNonNull(holder.reservation()).quota())) {
        return Reason.of(
            ReasonCode.HELD_FOR_ANOTHER,
            holder.name(),
            "the rest of the queue's guarantee is held for " + holder.name());
      }
      if (!holder.equals(job)
          && quota.takesFromHolder(
              job, wanted, booked, holder, requireNonNull(holder.reservation()).quota())) {
        return Reason.of(
            ReasonCode.HELD_FOR_ANOTHER,
            holder.name(),
            "the rest of the queue's maximum is held for " + holder.name());
      }
    }
    return limit;
  }

  /** Whether a maximum applies to a job, or a holder keeps its queue's guarantee from it. */
  public boolean hasLimit(Job job) {
    return policy().quota().hasMaximum(job)
        || Iterables.any(jobs.holders(), holder -> keepsGuaranteeFrom(holder, job));
  }

  /** Whether a holder may keep a place under a maximum or guarantee that a job needs. */
  public boolean sharesALimit(Job job, Job holder) {
    return keepsGuaranteeFrom(holder, job)
        || (policy().quota().hasMaximum(job)
            && policy().quota().sharesALimitWith(job).test(holder));
  }

  private boolean keepsGuaranteeFrom(Job holder, Job job) {
    return holder.holdsGuarantee()
        && !holder.equals(job)
        && !job.guaranteed()
        && queueOf(holder).equals(queueOf(job));
  }

  /** Whether another job's pods count towards a limit that stops a job. */
  public boolean countsTowards(Reason limit, Job stopped, Job other) {
    return policy().order().isIn(other.spec(), limit.subject())
        && (limit.code() != ReasonCode.USER_LIMIT
            || other.spec().user().equals(stopped.spec().user()));
  }

  /** Keeps a member off some nodes for a while. */
  public void avoid(Task task, Collection<String> nodes, Duration time) {
    if (!time.isZero() && !nodes.isEmpty()) {
      Instant until = now().plus(time);
      task.avoid(nodes, until);
      timers.schedule(
          until, () -> task.equals(jobs.task(task.name())), () -> task.stopAvoiding(now()));
    }
  }

  /** Until the caller's transaction rolls back, holds keep no place under any maximum. */
  public void ignoreHeldQuota() {
    heldQuotaCounts.set(false);
  }

  /** A limit on a card model, or on idle cards, shows only once there is room to try. */
  public boolean hasHiddenLimit(Job job) {
    return (job.chargesModels() || job.isExclusive()) && hasLimit(job);
  }

  public boolean isOverLimit(PlacementRequest request) {
    return overLimit(request.job(), request.least()) != null;
  }

  /** Whether a job's limits allow these allocations, whether or not they are booked. */
  public boolean withinLimit(Job job, List<Allocation> allocations) {
    Resources total = chargeFor(job, allocations);
    Resources booked =
        chargeFor(
            job,
            allocations.stream().filter(pod -> ledger().allocation(pod.name()) != null).toList());
    return overLimit(job, total, booked) == null;
  }

  /** What some of a job's pods add to its queue's usage, with the cards that they keep idle. */
  public Resources chargeFor(Job job, List<Allocation> pods) {
    Resources total = costOf(pods);
    return job.isExclusive() ? ClosedCards.addedTo(total, cluster, job, pods) : total;
  }

  /** The same, but at least their own cost: a victim's cards go back to its queue in the end. */
  public Resources chargeFreedBy(Job job, List<Allocation> pods) {
    Resources total = costOf(pods);
    return job.isExclusive() ? total.plus(chargeFor(job, pods).minus(total)) : total;
  }

  /** What a job would be charged if it had only these pods. */
  public Resources chargeAlone(Job job, List<Allocation> pods) {
    Resources total = costOf(pods);
    return job.isExclusive() ? total.plus(ClosedCards.idle(cluster, job, pods)) : total;
  }

  private static Resources costOf(List<Allocation> pods) {
    Resources total = Resources.none();
    for (Allocation pod : pods) {
      total = total.plus(Job.costOf(pod));
    }
    return total;
  }
}
