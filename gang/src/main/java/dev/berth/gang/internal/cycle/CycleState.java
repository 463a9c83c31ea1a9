package dev.berth.gang.internal.cycle;

import dev.berth.gang.internal.action.RecordUpdates;
import dev.berth.gang.internal.admission.StarvationReservations;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableMap;

/** What one scheduling cycle leaves for the next. Each part follows the stream of changes. */
public record CycleState(
    PendingJobs pending,
    FailedPreemptionCache failures,
    StarvationReservations starvation,
    RecordUpdates records,
    UndoableMap<Job, ReservationReviewer.Review> reviews) {

  public static CycleState of(DispatcherState state) {
    PendingJobs pending = new PendingJobs(state);
    return new CycleState(
        pending,
        new FailedPreemptionCache(state),
        new StarvationReservations(state, pending),
        new RecordUpdates(state),
        ReservationReviewer.newReviews(state));
  }
}
