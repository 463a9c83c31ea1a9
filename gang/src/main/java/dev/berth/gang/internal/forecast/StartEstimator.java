package dev.berth.gang.internal.forecast;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.cycle.SchedulingCycle;
import dev.berth.gang.internal.explain.StatusReporter;
import dev.berth.gang.internal.explain.WaitingOrder;
import dev.berth.gang.internal.job.AttemptEnd;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.JobValidator;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Estimate;
import dev.berth.gang.model.Gang;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** Runs real cycles ahead on stated run times, and undoes them. */
public final class StartEstimator {
  /**
   * Holds take turns for ever, so it gives up after this many deadlines at which nothing can end.
   */
  private static final int MAX_IDLE_DEADLINES = 32;

  private record Result(int position, Optional<Instant> start, Optional<Reason> reason)
      implements Estimate {}

  private record End(Instant time, Job job) {}

  private final DispatcherState state;
  private final CycleState cycleState;
  private final Set<Job> waiting;
  private final Map<Job, Instant> starts = new HashMap<>();
  private final PriorityQueue<End> ends =
      new PriorityQueue<>(
          Comparator.comparing(End::time).thenComparing(End::job, Job.OLDEST_FIRST));
  private final IntPredicate goOn;
  private int dispatches;

  private StartEstimator(
      DispatcherState state, CycleState cycleState, Set<Job> waiting, IntPredicate goOn) {
    this.state = state;
    this.cycleState = cycleState;
    this.waiting = new HashSet<>(waiting);
    this.goOn = goOn;
  }

  /** For each waiting job, by queue and position. */
  public static Map<String, Estimate> ofAll(
      DispatcherState state, CycleState cycleState, int dispatches) {
    try (Transaction trial = state.ledger().begin()) {
      cycleState.pending().dateChanged();
      Map<String, Estimate> all =
          estimate(state, cycleState, WaitingOrder.of(state, any -> true), dispatches);
      trial.rollback();
      return all;
    }
  }

  /** Only the starts, of the waiting jobs that have one. */
  public static Map<String, Instant> starts(
      DispatcherState state, CycleState cycleState, IntPredicate goOn) {
    try (Transaction trial = state.ledger().begin()) {
      cycleState.pending().dateChanged();
      Set<Job> waiting = WaitingOrder.of(state, any -> true).keySet();
      StartEstimator estimator = new StartEstimator(state, cycleState, waiting, goOn);
      estimator.run();
      Map<String, Instant> starts = new LinkedHashMap<>();
      waiting.stream()
          .filter(estimator.starts::containsKey)
          .forEach(job -> starts.put(job.name(), requireNonNull(estimator.starts.get(job))));
      trial.rollback();
      return Collections.unmodifiableMap(starts);
    }
  }

  /** For a gang that is not submitted. */
  public static Estimate ofNew(
      DispatcherState state, CycleState cycleState, Gang gang, int dispatches) {
    return new DryRunner(state, cycleState)
        .asIfSubmitted(
            gang,
            job -> {
              job.fillInTimes(state.now());
              int position =
                  WaitingOrder.of(state, state.queueOf(job)::equals).getOrDefault(job, 1);
              Reason rejection = JobValidator.rejection(state, job);
              return rejection != null
                  ? new Result(position, Optional.empty(), Optional.of(rejection))
                  : requireNonNull(
                      estimate(state, cycleState, Map.of(job, position), dispatches)
                          .get(job.name()));
            });
  }

  private static Map<String, Estimate> estimate(
      DispatcherState state, CycleState cycleState, Map<Job, Integer> positions, int dispatches) {
    StartEstimator estimator =
        new StartEstimator(state, cycleState, positions.keySet(), made -> made < dispatches);
    estimator.run();
    Map<String, Estimate> estimates = new LinkedHashMap<>();
    StatusReporter reporter = new StatusReporter(state, cycleState.pending());
    positions.forEach(
        (job, position) -> {
          Optional<Instant> start = Optional.ofNullable(estimator.starts.get(job));
          estimates.put(
              job.name(),
              new Result(
                  position,
                  start,
                  start.isPresent()
                      ? Optional.empty()
                      : Optional.of(estimator.whyNot(job, reporter))));
        });
    return Collections.unmodifiableMap(estimates);
  }

  private void run() {
    List.copyOf(state.jobs().all()).forEach(this::confirm);
    Instant now = state.now();
    for (int idle = 0;
        now != null && !waiting.isEmpty() && goOn.test(dispatches) && idle < MAX_IDLE_DEADLINES; ) {
      while (nextEnd().filter(now::equals).isPresent()) {
        ends.remove().job().withdraw();
      }
      settle(now);
      idle = nextEnd().isEmpty() && state.cluster().maintenance().all().isEmpty() ? idle + 1 : 0;
      now =
          Stream.concat(nextEnd().stream(), state.timers().next().stream())
              .min(Comparator.naturalOrder())
              .orElse(null);
    }
  }

  private void settle(Instant now) {
    do {
      for (Allocation pod : state.jobs().terminating()) {
        Job job = Job.owning(pod);
        job.lifecycle()
            .attemptEnded(job.task(pod.name()), AttemptEnd.GONE, /* avoidsNode= */ false);
      }
      dispatches++;
      for (Action action :
          SchedulingCycle.run(state, cycleState, SchedulingCycle.Mode.FORECAST, now)) {
        Job job = action instanceof Action.Start start ? state.jobs().job(start.gang()) : null;
        if (job != null) {
          confirm(job);
          if (waiting.remove(job)) {
            starts.put(job, now);
          }
        }
      }
    } while (goOn.test(dispatches)
        && (!state.jobs().terminating().isEmpty() || cycleState.pending().isDue()));
  }

  /** A job that has overrun may run for any time yet. */
  private void confirm(Job job) {
    if (job.live() > 0) {
      if (!job.isConfirmed()) {
        job.liveAllocations().forEach(pod -> job.lifecycle().started(job.task(pod.name())));
      }
      job.expectedEnd()
          .filter(end -> !end.isBefore(state.now()))
          .ifPresent(end -> ends.add(new End(end, job)));
    }
  }

  /** Passes over the ends of runs that an eviction has cut short. */
  private Optional<Instant> nextEnd() {
    for (End end = ends.peek(); end != null; end = ends.peek()) {
      if (end.job().live() > 0 && end.job().expectedEnd().equals(Optional.of(end.time()))) {
        return Optional.of(end.time());
      }
      ends.remove();
    }
    return Optional.empty();
  }

  private Reason whyNot(Job job, StatusReporter reporter) {
    if (!goOn.test(dispatches)) {
      return Reason.of(
          ReasonCode.SEARCH_GAVE_UP,
          "",
          "it does not start by " + state.now() + ", which is as far as the estimate looked");
    }
    Reason own =
        job.isRemoved()
            ? job.lifecycle().state().ending()
            : Iterables.getFirst(reporter.status(job).reasons(), null);
    boolean lasts =
        own != null
            && (job.isRemoved()
                || own.code() == ReasonCode.NEVER_FITS
                || own.code() == ReasonCode.TOO_FEW_MEMBERS
                || own.code() == ReasonCode.PLUGIN_FAILED
                || (own.shortage().isPresent()
                    && !own.evictionCouldHelp()
                    && !own.newNodesCouldHelp()));
    return own != null && lasts
        ? own
        : Reason.of(
            ReasonCode.NO_RUN_TIME, "", "gangs in its way state no run time, or have overrun it");
  }
}
