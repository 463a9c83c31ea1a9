package dev.berth.simulator.replay;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.plugin.NodeView;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.GangStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ObjDoubleConsumer;

/** The host of one dispatcher: it keeps the clock, and carries out every action at once. */
final class Replay {
  private static final int MAX_EVICTIONS_AT_ONCE = 1000;

  private static final long LEAST_MILLIS_BETWEEN_REASONS = 60_000;

  /** When to ask again why a job waits. */
  private record Review(long at, JobRun job, long waitingSince) {}

  private final ReplayInput input;
  private final String policy;
  private final Dispatcher dispatcher;
  private final boolean tenants;
  private final UsageMeter meter;
  private final ReasonTally reasons = new ReasonTally();
  private final LocalityTally locality;
  private final CheckpointReporter checkpoints;
  private final List<JobRun> arrived = new ArrayList<>();
  private final Map<String, JobRun> live = new HashMap<>();
  private final TreeSet<JobRun> running =
      new TreeSet<>(Comparator.comparingLong(JobRun::due).thenComparingInt(JobRun::index));
  private final PriorityQueue<Review> reviews =
      new PriorityQueue<>(
          Comparator.comparingLong(Review::at).thenComparingInt(review -> review.job().index()));
  private long now;

  Replay(ReplayInput input, SimulatedPolicy policy) {
    SimulatedPolicy.Ready ready = policy.setUp(input);
    this.input = input;
    this.policy = policy.name();
    this.dispatcher = ready.dispatcher();
    this.tenants = ready.tenants();
    this.meter = new UsageMeter(input);
    this.locality = new LocalityTally(input);
    this.checkpoints = new CheckpointReporter(dispatcher);
    this.now = input.start();
  }

  Recording run(ObjDoubleConsumer<String> progress) {
    int jobs = input.jobs().size();
    List<NodeView> map = null;
    long busyUntil = now;
    while (arrived.size() < jobs || !running.isEmpty()) {
      progress.accept(policy, (2.0 * arrived.size() - live.size()) / (2.0 * jobs));
      long next = nextEvent();
      if (map == null && next > input.mapAt()) {
        map = dispatcher.snapshot().nodes();
      }
      reviewReasons(next);
      busyUntil = live.isEmpty() ? busyUntil : next;
      meter.advance(next);
      now = next;
      while (!running.isEmpty() && running.first().due() <= now) {
        finish(running.first());
      }
      while (nextArrival() <= now) {
        arrive(input.jobs().get(arrived.size()));
      }
      checkpoints.reportDue(now);
      settle();
    }
    progress.accept(policy, 1);
    meter.endAt(busyUntil);
    return new Recording(
        policy,
        arrived.stream().map(job -> job.result(now)).toList(),
        meter,
        reasons,
        locality,
        map == null ? dispatcher.snapshot().nodes() : map);
  }

  private long nextArrival() {
    return arrived.size() < input.jobs().size()
        ? input.jobs().get(arrived.size()).arrival().toMillis()
        : Long.MAX_VALUE;
  }

  private long nextEvent() {
    long deadline =
        dispatcher
            .nextDeadline()
            .map(time -> Math.max(now + 1, time.toEpochMilli()))
            .orElse(Long.MAX_VALUE);
    long departure = running.isEmpty() ? Long.MAX_VALUE : running.first().due();
    return Math.min(nextArrival(), Math.min(departure, deadline));
  }

  private void arrive(TraceJob traced) {
    JobRun job = new JobRun(arrived.size(), traced, tenants, reasons);
    arrived.add(job);
    live.put(job.name(), job);
    meter.demand(job, 1);
    meter.waiting(job, 1);
    reviewLater(job, now);
    dispatcher.create(job.gang());
  }

  private void finish(JobRun job) {
    running.remove(job);
    locality.record(job);
    for (Attempt attempt : job.attempts()) {
      meter.hold(job, attempt.placement(), -1);
      dispatcher.succeeded(attempt.id());
    }
    job.finish(now);
    checkpoints.follow(job, now);
    forget(job);
  }

  private void forget(JobRun job) {
    live.remove(job.name());
    meter.demand(job, -1);
    dispatcher.withdraw(job.name());
  }

  private void settle() {
    Map<JobRun, Integer> evictions = new HashMap<>();
    List<Action> actions;
    do {
      actions = dispatcher.dispatch(Instant.ofEpochMilli(now));
      Set<JobRun> evicted = new LinkedHashSet<>();
      for (Action action : actions) {
        if (action instanceof Action.Start start) {
          start(job(start.gang()), start.attempts());
        } else if (action instanceof Action.Evict evict) {
          evict(job(evict.gang()), evict.attempts(), evict.reason() == EvictionReason.MOVE);
          evicted.add(job(evict.gang()));
        } else if (action instanceof Action.Wait wait) {
          waits(job(wait.gang()), wait.status());
        } else if (action instanceof Action.Reject reject) {
          reject(job(reject.gang()), reject.reason());
        }
      }
      for (JobRun job : evicted) {
        checkState(
            evictions.merge(job, 1, Integer::sum) <= MAX_EVICTIONS_AT_ONCE,
            "policy \"%s\" evicts job \"%s\" again and again at one moment; check its eviction rule",
            policy,
            job.name());
      }
    } while (!actions.isEmpty());
  }

  private JobRun job(String name) {
    return requireNonNull(live.get(name), name);
  }

  private void start(JobRun job, List<Attempt> attempts) {
    if (!running.remove(job)) {
      meter.waiting(job, -1);
    }
    job.start(attempts, now);
    checkpoints.follow(job, now);
    running.add(job);
    for (Attempt attempt : attempts) {
      meter.hold(job, attempt.placement(), 1);
      dispatcher.started(attempt.id());
    }
  }

  private void evict(JobRun job, List<Attempt> attempts, boolean isMove) {
    running.remove(job);
    job.evict(attempts, now, isMove);
    checkpoints.follow(job, now);
    if (job.isRunning()) {
      running.add(job);
    } else {
      meter.waiting(job, 1);
      reviewLater(job, now);
    }
    for (Attempt attempt : attempts) {
      meter.hold(job, attempt.placement(), -1);
      dispatcher.gone(attempt.id());
    }
  }

  private void waits(JobRun job, GangStatus status) {
    if (job.isRunning() || status.reasons().isEmpty()) {
      return;
    }
    Reason cause = status.reasons().get(0);
    checkArgument(
        cause.code() != ReasonCode.PLUGIN_FAILED, "policy \"%s\": %s", policy, cause.message());
    // The nodes never change, so it can never run, unless a later pod satisfies its affinity.
    if (cause.code() == ReasonCode.NEVER_FITS && !job.dependsOnOtherPods()) {
      reject(job, cause);
    } else {
      job.waitsFor(cause, now);
    }
  }

  /** Asks for reasons each time a wait has doubled; asking at every event would be too slow. */
  private void reviewLater(JobRun job, long after) {
    long delay = Math.max(LEAST_MILLIS_BETWEEN_REASONS, after - job.waitingSince());
    reviews.add(new Review(after + delay, job, job.waitingSince()));
  }

  /** Renews the reasons that would grow too old before the next event. */
  private void reviewReasons(long next) {
    while (!reviews.isEmpty() && reviews.element().at() < next) {
      Review review = reviews.remove();
      JobRun job = review.job();
      if (job.isWaiting() && job.waitingSince() == review.waitingSince()) {
        dispatcher.status(job.name()).stream()
            .flatMap(status -> status.reasons().stream().limit(1))
            .forEach(cause -> job.waitsFor(cause, now));
        reviewLater(job, next);
      }
    }
  }

  private void reject(JobRun job, Reason reason) {
    if (!job.isRunning()) {
      meter.waiting(job, -1);
      job.reject(reason, now);
      forget(job);
    }
  }
}
