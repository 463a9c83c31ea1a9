package dev.berth.gang.internal.action;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.PlacementRecord;
import java.util.ArrayList;
import java.util.List;

/** Keeps the host's placement records in step with the jobs. */
public final class RecordUpdates {
  private final UndoableSet<Job> stale;

  public RecordUpdates(DispatcherState state) {
    stale = new UndoableSet<>(state.ledger());
    state.jobs().subscribe(this::onChange);
  }

  private void onChange(Change change) {
    if (change instanceof Change.RecordsChanged changed) {
      stale.add(changed.job());
    } else if (change instanceof Change.JobRemoved removed) {
      stale.remove(removed.job());
    }
  }

  /** Returns an update for each record that differs from the one that the host has. */
  public List<Action> drain() {
    List<Action> updates = new ArrayList<>();
    for (Job job : stale.drain()) {
      for (Allocation allocation : job.liveAllocations()) {
        Task task = job.task(allocation.name());
        PlacementRecord record = job.recordOf(allocation);
        if (task.stored() != null && !record.equals(task.stored())) {
          task.store(record);
          updates.add(new ActionValues.UpdateRecord(job.name(), task.name(), record));
        }
      }
    }
    return updates;
  }
}
