package dev.berth.gang.internal.action;

import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.EventLog;
import dev.berth.gang.internal.job.Names;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.GangEvent;
import java.util.ArrayList;
import java.util.List;

/** Keeps the stops that were decided between dispatches, or by a timer, for the host. */
public final class StopRequests {
  private final EventLog events;
  private final UndoableSet<Change.Stopping> requests;

  public StopRequests(DispatcherState state) {
    events = state.jobs().events();
    requests = new UndoableSet<>(state.ledger());
    state
        .jobs()
        .subscribe(
            change -> {
              if (change instanceof Change.Stopping stopping) {
                requests.add(stopping);
              }
            });
  }

  /** Adds an action for the pods that have not left meanwhile. */
  public void drainTo(ActionBuffer actions) {
    for (Change.Stopping request : requests.drain()) {
      List<Attempt> attempts = new ArrayList<>();
      for (Task task : request.tasks()) {
        Allocation placed = task.placed();
        if (placed != null && placed.isTerminating()) {
          attempts.add(task.attempt(placed));
        }
      }
      if (!attempts.isEmpty()) {
        actions.add(
            new ActionValues.Stop(request.job().name(), List.copyOf(attempts), request.reason()));
        List<String> pods = Lists.transform(attempts, attempt -> attempt.pod().name());
        events.add(
            GangEvent.Kind.STOPPED,
            request.job(),
            pods,
            request.reason().name(),
            () -> "stops " + Names.some(pods));
      }
    }
  }
}
