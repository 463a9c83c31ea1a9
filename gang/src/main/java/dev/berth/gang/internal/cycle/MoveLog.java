package dev.berth.gang.internal.cycle;

import dev.berth.gang.internal.defrag.Movers;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.internal.undo.UndoableSet;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which waiting jobs moves have been sought for. A sweep over the backlog may take many dispatches,
 * and the next begins only once it is over and something has changed.
 */
public final class MoveLog {
  private static final Duration PAUSE = Duration.ofSeconds(10);

  private final DispatcherState state;
  private final PendingJobs pending;
  private final UndoableSet<Job> movable;
  private final UndoableSet<Job> tried;
  private final UndoableSet<Job> fresh;
  private final Undoable<Boolean> sweeping;
  private final Undoable<Boolean> outdated;
  private final Undoable<Instant> wakeUp;

  /** The start from which each gang's rest is being timed. */
  private final UndoableMap<Job, Instant> resting;

  MoveLog(DispatcherState state, PendingJobs pending) {
    this.state = state;
    this.pending = pending;
    movable = new UndoableSet<>(state.ledger());
    tried = new UndoableSet<>(state.ledger());
    fresh = new UndoableSet<>(state.ledger());
    sweeping = new Undoable<>(state.ledger(), false);
    outdated = new Undoable<>(state.ledger(), true);
    wakeUp = new Undoable<>(state.ledger(), Instant.MIN);
    resting = new UndoableMap<>(state.ledger());
    state.jobs().subscribe(this::onChange);
  }

  private void onChange(Change change) {
    if (change instanceof Change.JobChanged event) {
      Job job = event.job();
      movable.set(job, job.spec().movable() && !job.isRemoved());
      if (anyMovable() && !job.isRemoved()) {
        tried.remove(job);
        fresh.add(job);
      }
    } else if (anyMovable()) {
      withMovable(change);
    }
  }

  private void withMovable(Change change) {
    if (change instanceof Change.JobRemoved event) {
      movable.remove(event.job());
      resting.remove(event.job());
      tried.remove(event.job());
      fresh.remove(event.job());
      if (!anyMovable()) {
        tried.drain();
        fresh.drain();
      }
    } else if (change instanceof Change.AttemptsChanged event) {
      // A gang moves only once it is confirmed, which wakes nobody else.
      if (Movers.isWilling(event.job())) {
        watchRest(event.job());
        outdated.set(true);
        if (anyWaiting()) {
          pending.review();
        }
      }
    } else if (!(change instanceof Change.TimesChanged)) {
      outdated.set(true);
    }
  }

  boolean anyMovable() {
    return !movable.elements().isEmpty();
  }

  boolean anyWaiting() {
    return pending.anyQueued() || !state.jobs().holders().isEmpty();
  }

  /** Returns the waiting jobs that have come or changed since the last call. */
  Set<Job> takeFresh() {
    List<Job> jobs = fresh.drain();
    // After a restart, no report says that a gang is resting.
    jobs.stream().filter(Movers::isWilling).forEach(this::watchRest);
    return jobs.stream()
        .filter(job -> pending.isQueued(job) || job.hasHold())
        .collect(Collectors.toSet());
  }

  /** Returns whether a sweep is under way, after beginning one if that is due. */
  boolean sweep() {
    if (!sweeping.get() && outdated.get()) {
      tried.drain();
      outdated.set(false);
      sweeping.set(true);
    }
    return sweeping.get();
  }

  void endSweep() {
    sweeping.set(false);
  }

  /** Whether the dispatch that {@link #resumeLater} asked for is yet to come. */
  boolean resumesLater() {
    return wakeUp.get().isAfter(state.now());
  }

  boolean isOutdated() {
    return outdated.get();
  }

  boolean isTried(Job job) {
    return tried.contains(job);
  }

  void tried(Job job) {
    tried.add(job);
  }

  /**
   * Asks for a dispatch in which the sweep goes on. It outdates nothing, or sweeps would not end.
   */
  void resumeLater() {
    sweeping.set(true);
    if (!resumesLater()) {
      wakeUp.set(state.now().plus(PAUSE));
      state.timers().schedule(wakeUp.get(), () -> true, pending::review);
    }
  }

  /** Has waiting jobs tried again when a gang's rest after a move is over. */
  private void watchRest(Job job) {
    Duration rest = Movers.restOf(job, state.now());
    Instant start = job.startedAt();
    if (start != null && !rest.isZero() && !start.equals(resting.get(job))) {
      resting.put(job, start);
      state
          .timers()
          .schedule(
              start.plus(job.relocation().history().rest()),
              () -> !job.isRemoved() && start.equals(job.startedAt()),
              state.jobs()::requestReview);
    }
  }
}
