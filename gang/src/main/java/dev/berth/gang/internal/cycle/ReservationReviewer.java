package dev.berth.gang.internal.cycle;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.admission.PlanExecutor;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.preemption.Evictor;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Starts each job that has reserved room, finds it a better plan, or gives the room up. */
final class ReservationReviewer {
  /** The wake-up at which a reservation was last looked at, and the search that failed then. */
  record Review(long wakeUp, FailedPreemptionCache.@Nullable Failure failure) {}

  private static final Review NEVER = new Review(-1, null);

  private final DispatcherState state;
  private final Ledger ledger;
  private final CycleState cycleState;
  private final ActionBuffer actions;
  private final Enqueuer enqueuer;
  private final ReclaimGuard guard;
  private final boolean freeRoomOnly;

  ReservationReviewer(
      DispatcherState state,
      CycleState cycleState,
      ActionBuffer actions,
      Enqueuer enqueuer,
      ReclaimGuard guard,
      boolean freeRoomOnly) {
    this.state = state;
    this.ledger = state.ledger();
    this.cycleState = cycleState;
    this.actions = actions;
    this.enqueuer = enqueuer;
    this.guard = guard;
    this.freeRoomOnly = freeRoomOnly;
  }

  /** Returns a map that forgets a job's review once its reservation has ended. */
  static UndoableMap<Job, Review> newReviews(DispatcherState state) {
    UndoableMap<Job, Review> reviews = new UndoableMap<>(state.ledger());
    state
        .jobs()
        .subscribe(
            change -> {
              if (change instanceof Change.ReservationEnded ended) {
                reviews.remove(ended.job());
              }
            });
    return reviews;
  }

  /** Returns whether any job started or lost its room. */
  boolean reviewAll() {
    if (state.jobs().reserving().isEmpty()) {
      return false;
    }
    boolean moved = false;
    for (Job job : state.jobs().reserving().stream().sorted(state.jobOrder()).toList()) {
      Reservation reservation = job.reservation();
      if (reservation != null && !freeRoomOnly) {
        new Backfill(state).evictOverruns(job, reservation, new Evictor(state, actions));
      }
      Review last = Objects.requireNonNullElse(cycleState.reviews().get(job), NEVER);
      if (reservation != null && last.wakeUp() != cycleState.pending().wakeUps()) {
        try {
          moved |= review(job, reservation, last);
        } catch (PluginException e) {
          job.cancelReservation();
          enqueuer.setAside(job, e);
          moved = true;
        }
      }
    }
    return moved;
  }

  private boolean review(Job job, Reservation reservation, Review last) {
    PlanExecutor executor = guard.executor();
    if (canStart(job)) {
      executor.startReserved(job);
      return true;
    }
    Plan plan;
    FailedPreemptionCache.Failure failure = last.failure();
    try (Transaction trial = ledger.begin()) {
      ledger.cancelReservations(job);
      PlacementRequest request = PlacementRequest.of(job);
      // While its victims leave, a preemptor takes room that comes free but evicts nobody more.
      plan = guard.planner().freePlan(request);
      if (plan == null && reservation.isHold() && !freeRoomOnly) {
        plan = guard.planner().planBeyondFreeRoom(request, failure);
        failure = plan == null ? cycleState.failures().failureOf(state.placer(request)) : null;
      }
      trial.rollback();
    }
    cycleState
        .reviews()
        .put(job, new Review(plan == null ? cycleState.pending().wakeUps() : -1, failure));
    if (plan != null) {
      if (!guard.serveChallengerOf(job, plan)) {
        job.cancelReservation();
        executor.execute(job, plan, Reservation.Kind.PREEMPTION);
        enqueuer.reportIfWaiting(job);
      }
      return true;
    }
    boolean nothingToWaitFor =
        reservation.awaitedHaveLeft()
            && reservation.backfilled().stream().allMatch(other -> other.allocations().isEmpty());
    if (nothingToWaitFor) {
      job.cancelReservation();
    }
    return nothingToWaitFor;
  }

  /** Whether a job's reserved members could start now, with what is really on their nodes. */
  private boolean canStart(Job job) {
    if (ledger.reservationsOf(job).stream().anyMatch(this::waitsForWholeCards)) {
      return false;
    }
    try (Transaction trial = ledger.begin()) {
      List<Allocation> reserved = ledger.cancelReservations(job);
      state.jobs().reserving().stream().filter(Job::hasHold).forEach(ledger::cancelReservations);
      for (Allocation member : job.hasHold() ? List.<Allocation>of() : reserved) {
        // Other preemptors' plans left room for this one.
        ledger.nodeOf(member).allocations().stream()
            .filter(Allocation::isReserved)
            .forEach(other -> ledger.remove(other.name()));
      }
      boolean fits = state.withinLimit(job, reserved) && state.cluster().rebook(reserved);
      trial.rollback();
      return fits;
    }
  }

  /** A cheap test that spares the trial: a card that it is to have whole is still in use. */
  private boolean waitsForWholeCards(Allocation reserved) {
    List<GpuClaim> claims = reserved.pod().gpuClaims();
    long whole = claims.size() == 1 && claims.get(0).isWhole() ? reserved.gpus().bits() : 0;
    return whole != 0
        && ledger.nodeOf(reserved).allocations().stream()
            .anyMatch(other -> !other.isReserved() && (other.gpus().bits() & whole) != 0);
  }
}
