package dev.berth.gang.internal.lifecycle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.berth.core.model.Placement;
import dev.berth.gang.internal.job.AttemptHistory;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.LifecycleState;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.Durations;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.StopReason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives up starts that the host does not confirm, and spaces out those that fail. Reports carry no
 * time, so each wait is counted from the dispatch that follows its cause.
 */
public final class StartTimeouts {
  /** For a created job. It outlasts the pull of a large image. */
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(10);

  private static final Duration FIRST_AVOIDANCE = Duration.ofSeconds(1);
  private static final int MAX_AVOIDANCE_DOUBLINGS = 9;
  private static final Duration FIRST_BACKOFF = Duration.ofMinutes(1);

  /** A pod that cannot start, for want of a volume say, must not clear room every minute. */
  private static final Duration FIRST_BACKOFF_AFTER_CLEARING = Duration.ofMinutes(15);

  private static final int MAX_BACKOFF_DOUBLINGS = 6;

  private final DispatcherState state;
  private final JobStore jobs;
  private final UndoableSet<Task> failed;
  private final UndoableSet<Job> changed;
  private final UndoableSet<Job> restored;
  private final UndoableMap<Job, Instant> partlyStartedUntil;

  public StartTimeouts(DispatcherState state) {
    this.state = state;
    this.jobs = state.jobs();
    failed = new UndoableSet<>(state.ledger());
    changed = new UndoableSet<>(state.ledger());
    restored = new UndoableSet<>(state.ledger());
    partlyStartedUntil = new UndoableMap<>(state.ledger());
    jobs.subscribe(this::onChange);
  }

  private void onChange(Change change) {
    if (change instanceof Change.StartFailed event) {
      failed.add(event.task());
    } else if (change instanceof Change.AttemptsChanged event) {
      Job job = event.job();
      if (!job.lifecycle().isPartlyStarted() && job.terminating() == 0) {
        partlyStartedUntil.remove(job);
      } else if (!job.isRemoved() && timeout(job, state.settings().gangTimeout()) != null) {
        changed.add(job);
      }
    } else if (change instanceof Change.JobRemoved event) {
      partlyStartedUntil.remove(event.job());
    }
  }

  private static @Nullable Duration timeout(Job job, @Nullable Duration stated) {
    return stated == null && job.isCreated() ? DEFAULT_TIMEOUT : stated;
  }

  /** The next dispatch sets this job's timers anew. */
  public void restored(Job job) {
    restored.add(job);
  }

  /** Sets the timers for what has happened since the last dispatch. */
  public void review() {
    for (Job job : restored.drain()) {
      watch(
          job,
          job.liveAllocations().stream()
              .map(pod -> job.task(pod.name()).history().last())
              .toList());

      endBackoffInTime(job);
      changed.add(job);
    }
    for (Task task : failed.drain()) {
      if (task.equals(jobs.task(task.name()))) {
        avoidFailedNodes(task);
        backOffAfterFailedStart(task.job());
      }
    }
    changed.drain().forEach(this::reviewPartlyStarted);
  }

  /** It avoids all of them at once, or slow failures could send it back and forth between two. */
  private void avoidFailedNodes(Task task) {
    AttemptHistory history = task.history();
    state.avoid(
        task,
        history.failedOn(),
        doubled(FIRST_AVOIDANCE, history.failedStarts() - 1, MAX_AVOIDANCE_DOUBLINGS));
  }

  /**
   * One failure may be the node's fault. After that, each try would cost other gangs their work.
   */
  private void backOffAfterFailedStart(Job job) {
    int wasted = noteWastedClearing(job) ? job.lifecycle().state().wastedClearings() : 0;
    if (wasted > 1) {
      backOff(job, doubled(FIRST_BACKOFF, wasted - 2, MAX_BACKOFF_DOUBLINGS), "START_FAILED");
    }
  }

  private static boolean noteWastedClearing(Job job) {
    LifecycleState before = job.lifecycle().state();
    if (before.clearedRoom()) {
      job.lifecycle()
          .set(before.withClearedRoom(false).withWastedClearings(before.wastedClearings() + 1));
    }
    return before.clearedRoom();
  }

  /** Starts the clock for a start that the host is about to be given. */
  public void watch(Action.Start start) {
    Job job = jobs.job(start.gang());
    if (job != null) {
      watch(job, Lists.transform(start.attempts(), Attempt::id));
    }
  }

  private void watch(Job job, List<Long> attempts) {
    Duration timeout = timeout(job, state.settings().startTimeout());
    List<Long> open =
        timeout == null ? List.of() : attempts.stream().filter(this::isUnconfirmed).toList();
    if (timeout != null && !open.isEmpty()) {
      // Hosts confirm from the front.
      state
          .timers()
          .schedule(
              state.now().plus(timeout),
              () -> Iterables.any(Lists.reverse(open), this::isUnconfirmed),
              () -> expire(job, open, timeout));
    }
  }

  private boolean isUnconfirmed(long attempt) {
    Task task = jobs.taskOf(attempt);
    return task != null && task.isIn(attempt) && !task.history().confirmed();
  }

  /** A start that is getting on has more time, and one that is partly done has the gang's. */
  private void expire(Job job, List<Long> attempts, Duration timeout) {
    List<Task> open =
        attempts.stream()
            .filter(this::isUnconfirmed)
            .map(id -> requireNonNull(jobs.taskOf(id)))
            .toList();
    List<Task> starting =
        open.stream()
            .filter(task -> requireNonNull(task.placed()).state() == Placement.State.STARTING)
            .toList();
    boolean waitsForGang =
        job.lifecycle().isPartlyStarted() && timeout(job, state.settings().gangTimeout()) != null;
    if (open.size() == attempts.size() && !starting.isEmpty() && !waitsForGang) {
      job.lifecycle().stop(starting, StopReason.START_TIMEOUT);
      noteWastedClearing(job);
      LifecycleState before = job.lifecycle().state();
      job.lifecycle().set(before.withTimeouts(before.timeouts() + 1));
      Duration first =
          before.wastedClearings() > 0
              ? FIRST_BACKOFF_AFTER_CLEARING
              : Comparators.min(FIRST_BACKOFF, timeout.multipliedBy(2));
      backOff(
          job,
          doubled(first, before.timeouts(), MAX_BACKOFF_DOUBLINGS),
          StopReason.START_TIMEOUT.name());
    }
    // The host may yet refuse the stop.
    watch(job, attempts);
  }

  private void backOff(Job job, Duration time, String cause) {
    job.lifecycle().backOff(state.now().plus(time));
    jobs.events()
        .add(
            GangEvent.Kind.BACKED_OFF,
            job,
            List.of(),
            cause,
            () -> "is not tried for " + Durations.words(time));
    endBackoffInTime(job);
  }

  private void endBackoffInTime(Job job) {
    Instant until = job.lifecycle().state().backoffUntil();
    if (until != null) {
      state
          .timers()
          .schedule(
              until,
              () -> !job.isRemoved() && until.equals(job.lifecycle().state().backoffUntil()),
              () -> job.lifecycle().backOff(null));
    }
  }

  /** The entry outlasts a stop, so that one which the host refuses is soon tried again. */
  private void reviewPartlyStarted(Job job) {
    Duration timeout = timeout(job, state.settings().gangTimeout());
    Instant known = partlyStartedUntil.get(job);
    if (timeout == null
        || job.isRemoved()
        || !job.lifecycle().isPartlyStarted()
        || (known != null && known.isAfter(state.now()))) {
      return;
    }
    Instant until = state.now().plus(known == null ? timeout : state.settings().evictionRetry());
    partlyStartedUntil.put(job, until);
    state
        .timers()
        .schedule(
            until,
            () -> until.equals(partlyStartedUntil.get(job)),
            () -> {
              if (job.lifecycle().isPartlyStarted()) {
                job.lifecycle().stopAll(StopReason.GANG_TIMEOUT);
              }
            });
  }

  private static Duration doubled(Duration first, int times, int most) {
    return first.multipliedBy(1L << Math.max(0, Math.min(times, most)));
  }
}
