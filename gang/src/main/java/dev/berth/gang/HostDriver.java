package dev.berth.gang;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.cycle.SchedulingCycle;
import dev.berth.gang.internal.explain.StatusReporter;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.storage.Restorer;
import dev.berth.gang.internal.storage.StateTracker;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobHost;
import dev.berth.gang.model.StateBatch;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes a {@link JobHost} through dispatches: first the batch, then the actions. The host is called
 * without the dispatcher's lock, so that it can report from any thread meanwhile.
 */
final class HostDriver {
  /** After this long, a stop that has had no effect or a call that threw is first made again. */
  private static final Duration REPEAT_AFTER = Duration.ofMinutes(5);

  private interface HostCall {
    void makeOn(JobHost host) throws Exception;
  }

  /** An attempt to ask about, and how long to wait before asking once more. */
  private record Doubt(long attempt, Duration pause) {}

  private final DispatcherLock lock;
  private final DispatcherState state;
  private final JobStore jobs;
  private final CycleState cycleState;
  private final StateTracker tracker;

  // These are under the dispatcher's lock.
  private final UndoableMap<Long, Doubt> toCheck;
  private final UndoableSet<Job> toAnnounce;

  // These are under this object's lock. They outlast a call of settle in which storing failed.
  private final Deque<HostCall> calls = new ArrayDeque<>();
  private @Nullable StateBatch unstored;
  private List<GangEvent> untold = List.of();
  private boolean settling;

  HostDriver(DispatcherLock lock, DispatcherState state, CycleState cycleState) {
    this.lock = lock;
    this.state = state;
    this.jobs = state.jobs();
    this.cycleState = cycleState;
    tracker = new StateTracker(state);
    toCheck = new UndoableMap<>(state.ledger());
    toAnnounce = new UndoableSet<>(state.ledger());
  }

  /** Needs the dispatcher's lock. */
  void restore(Iterable<String> entries) {
    new Restorer(state, cycleState, tracker).restore(entries);
    for (Job job : jobs.all()) {
      job.tasks().stream()
          .filter(task -> task.placed() != null)
          .forEach(
              task ->
                  toCheck.put(
                      task.history().last(), new Doubt(task.history().last(), REPEAT_AFTER)));
    }
    jobs.allEnded().stream()
        .filter(job -> !job.lifecycle().state().announced())
        .forEach(toAnnounce::add);
  }

  /** Whether a host stores the state. Needs the dispatcher's lock. */
  boolean isInUse() {
    return tracker.isActive();
  }

  synchronized void settle(Instant now, JobHost host) {
    checkState(
        lock.call(this::isInUse),
        "restore has not been called; call it first, with no entries if the store is new");
    if (settling) {
      // The host has called back, and the loop below will see what it reported.
      return;
    }
    settling = true;
    try {
      do {
        deliver(host);
      } while (lock.call(() -> step(now)));
    } finally {
      settling = false;
    }
  }

  /**
   * Returns whether there is anything for the host. Fields are set last, since they do not roll
   * back.
   */
  private boolean step(Instant now) {
    // After a restart the checks come first, so that nothing is decided on pods that have died.
    List<HostCall> next = repeatedCalls();
    if (next.isEmpty()) {
      SchedulingCycle.run(state, cycleState, SchedulingCycle.Mode.DISPATCH, now)
          .forEach(action -> plan(action, next));
      next.addAll(repeatedCalls());
    } else {
      state.timers().advanceTo(now);
      cycleState.pending().dateChanged();
    }
    unstored = tracker.drain();
    untold = jobs.events().drain(state.now());
    calls.addAll(next);
    return unstored != null || !calls.isEmpty() || !untold.isEmpty();
  }

  private List<HostCall> repeatedCalls() {
    List<HostCall> repeated = new ArrayList<>();
    for (Doubt doubt : toCheck.values()) {
      long id = doubt.attempt();
      Attempt attempt = current(id);
      if (attempt != null) {
        repeated.add(host -> check(attempt, doubt.pause(), host));
        if (requireNonNull(jobs.taskOf(id)).isAskedToStop()) {
          repeated.add(host -> stop(attempt, doubt.pause(), host));
        }
      }
    }
    toCheck.clear();
    for (Job job : toAnnounce.drain()) {
      GangStatus status = new StatusReporter(state, cycleState.pending()).status(job);
      repeated.add(host -> announce(job, status, host));
    }
    return repeated;
  }

  private void plan(Action action, List<HostCall> next) {
    next.add(host -> host.onAction(action));
    if (action instanceof Action.Start start) {
      start.attempts().forEach(attempt -> next.add(host -> start(attempt, host)));
    } else if (action instanceof Action.Evict evict) {
      evict.attempts().forEach(attempt -> next.add(host -> stop(attempt, REPEAT_AFTER, host)));
    } else if (action instanceof Action.Stop stop) {
      stop.attempts().forEach(attempt -> next.add(host -> stop(attempt, REPEAT_AFTER, host)));
    } else if (action instanceof Action.Ended ended) {
      Job job = requireNonNull(jobs.ended(ended.gang()));
      next.add(host -> announce(job, ended.status(), host));
    }
  }

  private void deliver(JobHost host) {
    if (unstored != null) {
      try {
        host.store(unstored);
      } catch (Exception e) {
        keepInterrupt(e);
        Throwables.throwIfUnchecked(e);
        throw new IllegalStateException(
            "the host could not store a batch: " + e + "; nothing was acted on, so settle again",
            e);
      }
      unstored = null;
    }
    List<GangEvent> events = untold;
    untold = List.of();
    Listeners.tell(state.settings().listeners(), events);
    for (HostCall call = calls.poll(); call != null; call = calls.poll()) {
      try {
        call.makeOn(host);
      } catch (Exception e) {
        keepInterrupt(e);
        host.onError(e);
      }
    }
  }

  private static void keepInterrupt(Exception e) {
    if (e instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
  }

  private void start(Attempt attempt, JobHost host) throws Exception {
    if (lock.call(() -> current(attempt.id()) != null)) {
      try {
        host.start(attempt);
      } catch (Exception e) {
        // It may have started all the same.
        calls.addFirst(again -> check(attempt, REPEAT_AFTER, again));
        throw e;
      }
    }
  }

  private void stop(Attempt attempt, Duration pause, JobHost host) throws Exception {
    if (lock.call(() -> checkLaterWhile(attempt.id(), pause, Task::isAskedToStop))) {
      host.stop(attempt);
    }
  }

  private void check(Attempt attempt, Duration pause, JobHost host) throws Exception {
    if (lock.call(() -> current(attempt.id()) != null)) {
      try {
        host.check(attempt);
      } catch (Exception e) {
        lock.run(() -> checkLaterWhile(attempt.id(), pause, task -> !task.isAskedToStop()));
        throw e;
      }
    }
  }

  private void announce(Job job, GangStatus status, JobHost host) throws Exception {
    try {
      host.ended(status);
    } catch (Exception e) {
      lock.run(
          () ->
              state
                  .timers()
                  .schedule(
                      state.now().plus(REPEAT_AFTER),
                      () -> job.equals(jobs.ended(job.name())),
                      () -> toAnnounce.add(job)));
      throw e;
    }
    lock.run(() -> job.lifecycle().set(job.lifecycle().state().withAnnounced(true)));
  }

  /** Returns false, and sets no timer, if the attempt is over or fails the test. */
  private boolean checkLaterWhile(long id, Duration pause, Predicate<Task> test) {
    BooleanSupplier matters =
        () -> current(id) != null && test.test(requireNonNull(jobs.taskOf(id)));
    if (!matters.getAsBoolean()) {
      return false;
    }
    state
        .timers()
        .schedule(
            state.now().plus(pause),
            matters,
            () -> toCheck.put(id, new Doubt(id, pause.multipliedBy(2))));
    return true;
  }

  private @Nullable Attempt current(long id) {
    Task task = jobs.taskOf(id);
    return task != null && task.isIn(id) ? task.attempt(requireNonNull(task.placed())) : null;
  }
}
