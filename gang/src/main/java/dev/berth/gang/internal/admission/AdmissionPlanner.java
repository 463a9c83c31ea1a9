package dev.berth.gang.internal.admission;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.preemption.FailedPreemptionCache;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.Preemptor;
import dev.berth.gang.internal.preemption.VictimCandidates;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Works out how a request could be met. It changes nothing. */
public final class AdmissionPlanner {
  private final DispatcherState state;
  private final FailedPreemptionCache failures;

  public AdmissionPlanner(DispatcherState state, FailedPreemptionCache failures) {
    this.state = state;
    this.failures = failures;
  }

  /** Returns a plan on free room, or else a {@link #planBeyondFreeRoom}, or null. */
  public @Nullable Plan anyPlan(PlacementRequest request) {
    Plan plan = freePlan(request);
    return plan != null ? plan : planBeyondFreeRoom(request, null);
  }

  public @Nullable Plan freePlan(PlacementRequest request) {
    List<Allocation> placed = state.placer(request).tryPlace();
    return placed == null ? null : Plan.of(placed, List.of());
  }

  /**
   * For a request that does not fit on free room: returns a plan on held room, or else on the room
   * of terminating pods and victims, or null.
   *
   * @param earlier its last search for victims that failed, if one is known
   */
  public @Nullable Plan planBeyondFreeRoom(
      PlacementRequest request, FailedPreemptionCache.@Nullable Failure earlier) {
    Plan backfill = new Backfill(state).plan(request);
    if (backfill != null) {
      return backfill;
    }
    boolean mayWaitForTerminating =
        state.jobs().index().anyTerminating() && (!request.elastic() || request.job().guaranteed());
    return (mayWaitForTerminating || VictimCandidates.mayExist(state, request))
            && !failures.wouldFailAgain(earlier, request)
        ? new Preemptor(state, request, Reservation.Kind.PREEMPTION).plan()
        : null;
  }
}
