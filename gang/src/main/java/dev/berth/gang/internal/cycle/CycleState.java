package dev.berth.gang.internal.cycle;

import dev.berth.gang.internal.action.RecordUpdates;
import dev.berth.gang.internal.hold.HoldBudget;
import dev.berth.gang.internal.hold.StarvingJobs;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.state.DispatcherState;

/** What one scheduling cycle leaves for the next. Each part follows the stream of changes. */
public record CycleState(
    PendingJobs pending,
    FailedPreemptionCache failures,
    StarvingJobs starving,
    HoldBudget holdBudget,
    RecordUpdates records,
    ReviewLog reviews) {
  public static CycleState of(DispatcherState state) {
    PendingJobs pending = new PendingJobs(state);
    return new CycleState(
        pending,
        new FailedPreemptionCache(state),
        new StarvingJobs(state),
        new HoldBudget(state),
        new RecordUpdates(state),
        new ReviewLog(state, pending));
  }
}
