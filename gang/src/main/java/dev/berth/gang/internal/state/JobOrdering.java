package dev.berth.gang.internal.state;

import com.google.common.collect.Comparators;
import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.model.Gpu;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Applies the order of jobs within a queue, and keeps the count of service that it may read. */
public final class JobOrdering {
  private static final Duration LATEST_REVIEW = Duration.ofDays(36_500);

  private record Entry(Job job, Instant now) implements JobOrder.Entry {
    @Override
    public Gang gang() {
      return job.spec();
    }

    @Override
    public Duration waited() {
      return job.isRunning()
          ? job.waitedForRun()
          : Comparators.max(Duration.ZERO, Duration.between(job.waitingSince(), now));
    }

    @Override
    public double service() {
      return job.service().at(now);
    }

    @Override
    public double serviceRate() {
      return (double) job.service().rate() / Gpu.WHOLE;
    }

    @Override
    public Optional<Duration> remaining() {
      Duration done = job.service().saved().plus(job.isRunning() ? job.age(now) : job.savedTime());
      return job.spec().runtime().map(all -> Comparators.max(Duration.ZERO, all.minus(done)));
    }
  }

  private final DispatcherState state;
  private final Undoable<JobOrder> order;

  JobOrdering(DispatcherState state) {
    this.state = state;
    order = new Undoable<>(state.ledger(), JobOrder.age());
  }

  public JobOrder order() {
    return order.get();
  }

  public void set(JobOrder next) {
    if (!next.equals(order())) {
      // Jobs must leave the backlog under the order that they are sorted by.
      state.jobs().all().forEach(Job::changed);
      state.jobs().clusterChanged();
      order.set(next);
    }
  }

  /** Whether the user's comparator and age are all that decide. */
  public boolean isByAge() {
    return order().equals(JobOrder.age()) || order().equals(JobOrder.strict());
  }

  int compare(Job one, Job other) {
    int result = state.settings().order().compare(one.spec(), other.spec());
    result = result != 0 || isByAge() ? result : order().compare(entry(one), entry(other));
    return result != 0 ? result : Job.OLDEST_FIRST.compare(one, other);
  }

  /** Whether, of equal priorities in a queue, the user with the least goes first. */
  public boolean isFairToUsers(String queue) {
    return order().equals(JobOrder.age()) && state.policy().order().sharesAmongUsers(queue);
  }

  /** The order of two users' jobs, given what those users have. */
  public int compare(Job one, double share, Job other, double otherShare) {
    int result = state.settings().order().compare(one.spec(), other.spec());
    result = result != 0 ? result : Double.compare(share, otherShare);
    return result != 0 ? result : Job.OLDEST_FIRST.compare(one, other);
  }

  /** A job that starved before it got its room keeps it, or no hold would be of use. */
  public boolean mayEvict(Job job, Job other) {
    if (!order().preempts() || !state.preemption().isPeer(job, other)) {
      return false;
    }
    Duration starves = state.holds().after();
    Duration waited = other.live() > 0 ? other.waitedForRun() : entry(other).waited();
    try {
      return (starves == null || starves.isZero() || waited.compareTo(starves) < 0)
          && order().mayEvict(entry(job), entry(other));
    } catch (Throwable e) {
      throw PluginFailures.of("jobOrder", job.name(), e);
    }
  }

  /** Call for a job that has started or changed, while it is in no backlog. */
  public void meter(Job job) {
    if (!isByAge() || job.service().rate() > 0) {
      job.meter(state.now());
      reviewInTime(job);
    }
  }

  private void reviewInTime(Job job) {

    Optional<Duration> wait =
        order().preempts() && job.service().rate() > 0
            ? order().reviewIn(entry(job))
            : Optional.empty();
    Instant due =
        wait.map(
                time ->
                    state
                        .now()
                        .plus(
                            Comparators.min(
                                LATEST_REVIEW, Comparators.max(time, Duration.ofSeconds(1)))))
            .orElse(null);
    if (job.reviewAt(due) && due != null) {
      state
          .timers()
          .schedule(
              due,
              () -> !job.isRemoved() && job.isReviewedAt(due),
              () -> {
                state.jobs().publish(new Change.MoreEvictable());
                reviewInTime(job);
              });
    }
  }

  private Entry entry(Job job) {
    return new Entry(job, state.now());
  }
}
