package dev.berth.gang.internal.state;

import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.policy.PreemptionPolicy;
import dev.berth.gang.internal.policy.PriorityPreemption;
import dev.berth.gang.internal.policy.QueueOrder;
import dev.berth.gang.internal.policy.QuotaPolicy;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.model.EvictionRule;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The parts that events and decisions share. Each guards its own state, and rolls it back. */
public final class DispatcherState {
  /** What a dispatcher is built with. */
  public record Settings(
      Comparator<Gang> order,
      @Nullable EvictionRule evictionRule,
      Duration reservationTimeout,
      Duration evictionRetry) {}

  private final Settings settings;
  private final ClusterState cluster;
  private final JobStore jobs;
  private final DisruptionBudgets budgets;
  private final Timers timers;
  private final TenantCharging charging;
  private final Comparator<Job> jobOrder;
  private final Undoable<SharingPolicy> policy;
  private final Undoable<Optional<Duration>> reserveAfter;

  public DispatcherState(Profile profile, Settings settings) {
    this.settings = settings;
    cluster = new ClusterState(profile);
    Ledger ledger = cluster.ledger();
    jobs = new JobStore(ledger);
    budgets = new DisruptionBudgets(ledger);
    timers = new Timers(ledger);
    charging = new TenantCharging(cluster, jobs);
    reserveAfter = new Undoable<>(ledger, Optional.empty());
    jobOrder = Comparator.comparing(Job::spec, settings.order()).thenComparing(Job.OLDEST_FIRST);
    PreemptionPolicy byPriority =
        new PriorityPreemption(settings.evictionRule(), jobs.index()::hasPriorityBelow);
    policy =
        new Undoable<>(
            ledger, new SharingPolicy(new QueueOrder() {}, new QuotaPolicy() {}, byPriority, null));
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

  /** How long a job waits before it may hold room. Null for never. */
  public @Nullable Duration reserveAfter() {
    return reserveAfter.get().orElse(null);
  }

  public void setReserveAfter(@Nullable Duration wait) {
    reserveAfter.set(Optional.ofNullable(wait));
  }

  public SharingPolicy policy() {
    return policy.get();
  }

  public void setPolicy(SharingPolicy next) {
    ledger().replace(UsageFeed.to(policy().usage()), UsageFeed.to(next.usage()));
    policy.set(next);
  }

  public PreemptionPolicy preemption() {
    return policy().preemption();
  }

  public String queueOf(Job job) {
    return policy().order().queueOf(job.spec());
  }

  /** Returns a placer that keeps to the job's quota. */
  public GangPlacer placer(PlacementRequest request) {
    return new GangPlacer(cluster, request, this::overLimit);
  }

  /** Returns the limit that a job would pass by taking more, or null. */
  public @Nullable Reason overLimit(Job job, Resources more) {
    return policy().quota().overLimit(job, more, Resources.none());
  }

  public boolean isOverLimit(PlacementRequest request) {
    return overLimit(request.job(), request.least()) != null;
  }

  /** Whether a job's limits allow these allocations, whether or not they are booked. */
  public boolean withinLimit(Job job, List<Allocation> allocations) {
    Resources booked = Resources.none();
    Resources total = Resources.none();
    for (Allocation pod : allocations) {
      total = total.plus(pod.cost());
      booked = ledger().allocation(pod.name()) == null ? booked : booked.plus(pod.cost());
    }
    return policy().quota().overLimit(job, total, booked) == null;
  }
}
