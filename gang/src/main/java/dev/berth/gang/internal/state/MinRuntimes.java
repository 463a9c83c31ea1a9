package dev.berth.gang.internal.state;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.policy.PreemptionPolicy;
import dev.berth.gang.internal.undo.Undoable;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;

/** Shields freshly started jobs, and wakes the waiting ones when a shield ends. */
public final class MinRuntimes {
  private final JobStore jobs;
  private final Timers timers;
  private final Supplier<PreemptionPolicy> policy;
  private final Undoable<Duration> byDefault;

  MinRuntimes(Ledger ledger, JobStore jobs, Timers timers, Supplier<PreemptionPolicy> policy) {
    this.jobs = jobs;
    this.timers = timers;
    this.policy = policy;
    this.byDefault = new Undoable<>(ledger, Duration.ZERO);
  }

  public void setDefault(Duration time) {
    if (!time.equals(byDefault.get())) {
      byDefault.set(time);
      updateAll();
      jobs.clusterChanged();
    }
  }

  public void updateAll() {
    jobs.all().forEach(this::update);
  }

  /** Call when a job's start or queue may have changed. */
  public void update(Job job) {
    Instant start = job.live() == 0 ? null : job.startedAt();
    Duration time =
        start == null ? Duration.ZERO : policy.get().minRuntime(job).orElse(byDefault.get());
    Instant end = start == null || time.isZero() ? null : start.plus(time);
    if (job.shieldUntil(end) && end != null && end.isAfter(timers.now())) {
      timers.schedule(
          end,
          () -> !job.isRemoved() && job.isShieldedUntil(end),
          () -> jobs.publish(new Change.MoreEvictable()));
    }
  }
}
