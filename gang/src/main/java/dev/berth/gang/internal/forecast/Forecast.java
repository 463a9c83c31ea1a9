package dev.berth.gang.internal.forecast;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.cycle.SchedulingCycle;
import dev.berth.gang.internal.job.AttemptEnd;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.job.Termination;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Action;
import java.util.List;

/** A transaction in which real cycles run while time stands still. Closing it undoes everything. */
public final class Forecast implements AutoCloseable {
  private final DispatcherState state;
  private final CycleState cycleState;
  private final Transaction transaction;

  public Forecast(DispatcherState state, CycleState cycleState) {
    this.state = state;
    this.cycleState = cycleState;
    this.transaction = state.ledger().begin();
  }

  /** Returns the decisions of the next dispatch. */
  public List<Action> dispatch() {
    return SchedulingCycle.run(state, cycleState, SchedulingCycle.Mode.FORECAST, state.now());
  }

  /** Starts what the next dispatch could start on free room, and returns its actions. */
  public List<Action> startWhatFits() {
    return SchedulingCycle.run(
        state, cycleState, SchedulingCycle.Mode.FREE_ROOM_FORECAST, state.now());
  }

  /**
   * Lets the terminating pods go, for good unless they move, and returns whether another dispatch
   * has anything to do.
   */
  public boolean finishTerminations() {
    for (Allocation pod : state.jobs().terminating()) {
      Task task = requireNonNull(state.jobs().task(pod.name()));
      if (requireNonNull(task.termination()).cause() == Termination.Cause.MOVE) {
        task.job().lifecycle().attemptEnded(task, AttemptEnd.GONE, /* avoidsNode= */ false);
      } else {
        state.jobs().forget(pod.name());
      }
    }
    return cycleState.pending().isDue();
  }

  @Override
  public void close() {
    transaction.close();
  }
}
