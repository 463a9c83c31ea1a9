package dev.berth.gang.internal.cycle;

import dev.berth.gang.internal.action.RecordUpdates;
import dev.berth.gang.internal.action.StopRequests;
import dev.berth.gang.internal.hold.BetterRoom;
import dev.berth.gang.internal.hold.HoldBudget;
import dev.berth.gang.internal.hold.StarvingJobs;
import dev.berth.gang.internal.lifecycle.JobEndings;
import dev.berth.gang.internal.lifecycle.StartTimeouts;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.preemption.NodeCostIndex;
import dev.berth.gang.internal.state.DispatcherState;

/** What one scheduling cycle leaves for the next. Each part follows the stream of changes. */
public record CycleState(
    PendingJobs pending,
    FailedPreemptionCache failures,
    NodeCostIndex costs,
    StarvingJobs starving,
    BetterRoom betterRoom,
    HoldBudget holdBudget,
    RecordUpdates records,
    ReviewLog reviews,
    StopRequests stops,
    StartTimeouts timeouts,
    JobEndings endings,
    MoveLog moves) {
  public static CycleState of(DispatcherState state) {
    PendingJobs pending = new PendingJobs(state);
    return new CycleState(
        pending,
        new FailedPreemptionCache(state),
        new NodeCostIndex(state.occupants()),
        new StarvingJobs(state),
        new BetterRoom(state),
        new HoldBudget(state),
        new RecordUpdates(state),
        new ReviewLog(state, pending),
        new StopRequests(state),
        new StartTimeouts(state),
        new JobEndings(state),
        new MoveLog(state, pending));
  }
}
