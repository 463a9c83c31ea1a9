package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Places one request again and again, without one set of victims after another. All its trials
 * share their steps of backtracking, and once those are spent they are only greedy.
 */
final class TrialPlacer {
  private static final int MAX_STEPS = 40_000;

  private final DispatcherState state;
  private final PlacementRequest request;
  private int stepsLeft = MAX_STEPS;
  private boolean gaveUp;

  TrialPlacer(DispatcherState state, PlacementRequest request) {
    this.state = state;
    this.request = request;
  }

  /** As {@link GangPlacer#place()}. */
  @Nullable List<Allocation> place() {
    GangPlacer placer = state.placer(request).withinSteps(stepsLeft);
    List<Allocation> placed = placer.place();
    stepsLeft = Math.max(0, stepsLeft - placer.stepsSpent());
    gaveUp = placer.gaveUp();
    return placed;
  }

  /** Whether the latest trial may have missed a placement. */
  boolean gaveUp() {
    return gaveUp;
  }

  boolean isSpent() {
    return stepsLeft == 0;
  }
}
