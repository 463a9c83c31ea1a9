package dev.berth.gang.internal.cycle;

import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.action.ActionValues;
import dev.berth.gang.internal.defrag.Destinations;
import dev.berth.gang.internal.explain.StatusReporter;
import dev.berth.gang.internal.hold.StarvingJobs;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.pending.Bucket;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.JobValidator;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.GangStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Puts jobs that have changed into a backlog, and tells the host of those that wait. */
final class Enqueuer {
  private record Waiter(Job job, Instant starvesAt, BooleanSupplier stillQueued) {}

  private final DispatcherState state;
  private final PendingJobs pending;
  private final StarvingJobs starving;
  private final ActionBuffer actions;
  private final boolean teachesPlugins;
  private final Set<Job> toReport = new LinkedHashSet<>();
  private final List<Waiter> waiters = new ArrayList<>();

  Enqueuer(
      DispatcherState state, CycleState cycleState, ActionBuffer actions, boolean teachesPlugins) {
    this.state = state;
    this.pending = cycleState.pending();
    this.starving = cycleState.starving();
    this.actions = actions;
    this.teachesPlugins = teachesPlugins;
  }

  void enqueueChanged() {
    pending.drainChanged(this::enqueue);
  }

  private void enqueue(Job job) {
    if (job.reconcile(state.now()) && job.live() > 0) {
      actions.add(
          new ActionValues.BelowMinimum(
              job.name(), job.present(), job.minimum(), job.lifecycle().state().stillStarting()));
    }
    state.ordering().meter(job);
    state.strictLine().remove(job);
    if (job.live() > 0 && !job.minimumMet() && job.repairUntil() == null) {
      beginRepair(job);
    }
    if (job.hasLostItsShield(state.now())) {
      state.jobs().publish(new Change.MoreEvictable());
    }
    if (!job.relocation().history().destination().isEmpty()) {
      followMove(job);
    }
    // A hold is taken again on the new terms before any other job is served.
    if (job.hasHold() || (job.reserves(Reservation.Kind.PREEMPTION) && !reservationSuffices(job))) {
      job.cancelReservation();
    }
    if (job.lifecycle().state().backoffUntil() != null
        && job.live() + job.terminating() < job.size()
        && job.reportWait()) {
      reportIfWaiting(job);
    }
    List<Task> tasks = job.pendingTasks();
    if (tasks.isEmpty()
        || job.reserves(Reservation.Kind.PREEMPTION)
        || job.reserves(Reservation.Kind.MOVE)) {
      return;
    }
    Reason rejection = JobValidator.rejection(state, job);
    if (rejection != null) {
      actions.add(
          new ActionValues.Reject(job.name(), tasks.stream().map(Task::name).toList(), rejection));
      job.lifecycle().reject(rejection);
      return;
    }
    try {
      teachPlugins(tasks);
    } catch (PluginException e) {
      setAside(job, e);
      return;
    }
    if (job.reportWait()) {
      reportIfWaiting(job);
    }
    PlacementRequest request = PlacementRequest.of(job, tasks);
    if (request.complete() && !job.keepsRoomForRepair()) {
      enqueue(request);
    }
  }

  /** Keeps a job's destination before any other job is served, or ends its move. */
  private void followMove(Job job) {
    boolean goesOn =
        !job.isHalted()
            && job.live() == 0
            && (job.reserves(Reservation.Kind.MOVE)
                || (job.reservation() == null && new Destinations(state).reserveAgain(job)));
    if (goesOn && job.terminating() == 0) {
      Reservation reservation = requireNonNull(job.reservation());
      if (job.relocation().claimDestination()) {
        state
            .timers()
            .schedule(
                state.now().plus(state.settings().reservationTimeout()),
                () -> reservation.equals(job.reservation()),
                job::expireReservation);
      }
      goesOn =
          job.hasReservedRoom()
              && (job.relocation().awaitsReplacements() || reservationSuffices(job));
    }
    if (!goesOn) {
      job.relocation().end();
      job.cancelReservation();
    }
  }

  private void beginRepair(Job job) {
    Instant until = state.now().plus(state.settings().repairTimeout());
    job.beginRepair(until);
    state
        .timers()
        .schedule(
            until,
            () -> !job.isRemoved() && job.isRepairing() && until.equals(job.repairUntil()),
            job::stall);
  }

  private void enqueue(PlacementRequest request) {
    if (request.hasRulesBetweenPods()) {
      request.job().markLabelsMatter();
    }
    BooleanSupplier stillQueued = pending.enqueue(request);
    state.strictLine().add(request.job());
    Instant starves = request.elastic() ? null : starving.starvesAt(request.job());
    if (starves != null && starves.isAfter(state.now())) {
      waiters.add(new Waiter(request.job(), starves, stillQueued));
    } else if (starves != null) {
      starving.add(request.job());
    }
  }

  /** Call at the end of a dispatch, since most jobs start in the one that first sees them. */
  void watchWaiters() {
    for (Waiter waiter : waiters) {
      if (waiter.stillQueued().getAsBoolean()) {
        state
            .timers()
            .schedule(waiter.starvesAt(), waiter.stillQueued(), () -> starving.add(waiter.job()));
      }
    }
  }

  private boolean reservationSuffices(Job job) {
    try (Transaction trial = state.ledger().begin()) {
      job.bookReservedAsStarting();
      boolean met = job.minimumMet();
      trial.rollback();
      return met;
    }
  }

  private void teachPlugins(List<Task> tasks) {
    for (Task task : tasks) {
      if (teachesPlugins && task.markKnownToPlugins()) {
        state.cluster().engine().submitted(task.pod());
      }
    }
  }

  void setAside(Job job, PluginException failure) {
    job.cancelReservation();
    starving.remove(job);
    if (job.failure() == null) {
      reportIfWaiting(job);
    }
    job.setFailure(failure);
    pending.setAside(job);
  }

  /**
   * A placed pod's anti-affinity selects a job of this bucket, so its failure would say nothing of
   * the others. It is queued again by its labels, as are the next ones that are selected.
   */
  void splitByLabels(Bucket bucket, Job selected) {
    for (Job job = selected;
        job != null;
        job = !bucket.isEmpty() && dependsOnOtherPods(bucket.first()) ? bucket.first() : null) {
      job.markLabelsMatter();
      job.changed();
    }
  }

  private boolean dependsOnOtherPods(Job job) {
    try {
      return !PlacementRequest.of(job).isLocal(state.cluster().engine());
    } catch (PluginException e) {
      // The job's own turn reports the failure.
      return false;
    }
  }

  /** The host is told of the job if it still waits when the dispatch ends. */
  void reportIfWaiting(Job job) {
    toReport.add(job);
  }

  void reportWaits(List<Action> all) {
    StatusReporter reporter = new StatusReporter(state, pending);
    for (Job job : toReport) {
      if (!job.isRemoved() && (job.reservation() != null || !job.waitingTasks().isEmpty())) {
        GangStatus status = reporter.status(job);
        all.add(new ActionValues.Wait(status));
        status.reasons().stream()
            .findFirst()
            .ifPresent(
                why ->
                    state
                        .jobs()
                        .events()
                        .add(
                            GangEvent.Kind.WAITING,
                            job,
                            status.waiting(),
                            why.code().name(),
                            why::message));
      }
    }
  }
}
