package dev.berth.gang.internal.cycle;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.placement.RoomCount;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.state.DispatcherState;
import org.jspecify.annotations.Nullable;

/**
 * Starts each preemptor or moved job whose room has come free, there or elsewhere, or gives the
 * room up.
 */
record ReservationReviewer(DispatcherState state, ReviewLog reviews, ReclaimGuard guard) {
  /** Returns whether any job started or lost its room. */
  boolean reviewAll() {
    if (state.jobs().reserving().isEmpty()) {
      return false;
    }
    boolean moved = false;
    for (Job job : state.jobs().reserving().stream().sorted(state.jobOrder()).toList()) {
      boolean waitsForOthers =
          job.reserves(Reservation.Kind.PREEMPTION)
              || (job.reserves(Reservation.Kind.MOVE)
                  && job.terminating() == 0
                  && !job.relocation().awaitsReplacements());
      if (waitsForOthers && reviews.isDue(job)) {
        try {
          moved |= review(job);
        } catch (PluginException e) {
          guard.enqueuer().setAside(job, e);
          moved = true;
        }
      }
    }
    return moved;
  }

  /** While its victims leave, a preemptor takes room that comes free but evicts nobody more. */
  private @Nullable Plan elsewhere(Job job) {
    PlacementRequest request = PlacementRequest.ofUnstarted(job);
    if (!RoomCount.now(state.cluster(), request)
        .with(
            state.cluster().laterRoom().unreserved(),
            node -> node.hasAny(pod -> job.equals(pod.owner())))
        .mayFit()) {
      state.shortcuts().check(job, null, () -> elsewhere(job));
      return null;
    }
    try (Transaction trial = state.ledger().begin()) {
      state.ledger().cancelReservations(job);
      Plan plan =
          guard
              .planner()
              .freePlan(
                  job.reserves(Reservation.Kind.MOVE)
                      ? job.relocation().history().withoutReturn(request, state.ledger())
                      : request);
      trial.rollback();
      return plan;
    }
  }

  private boolean review(Job job) {
    if (guard.executor().canStartReserved(job)) {
      guard.executor().startReserved(job);
      return true;
    }
    Plan plan = state.jobs().restraints().pinned().contains(job) ? null : elsewhere(job);
    if (plan != null) {
      guard.execute(job, plan);
    } else if (requireNonNull(job.reservation()).awaitedHaveLeft()) {
      job.relocation().end();
      job.cancelReservation();
    } else {
      reviews.reviewed(job);
      return false;
    }
    return true;
  }
}
