package dev.berth.gang.internal.cycle;

import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableMap;
import java.util.Objects;

/**
 * Which reservations and repairs have been looked at since anything happened that could help them.
 */
public final class ReviewLog {
  private final PendingJobs pending;
  private final UndoableMap<Job, Long> wakeUps;

  ReviewLog(DispatcherState state, PendingJobs pending) {
    this.pending = pending;
    wakeUps = new UndoableMap<>(state.ledger());
    state
        .jobs()
        .subscribe(
            change -> {
              if (wakeUps.size() > 0) {
                onChange(change);
              }
            });
  }

  private void onChange(Change change) {
    if (change instanceof Change.ReservationEnded event) {
      wakeUps.remove(event.job());
    } else if (change instanceof Change.JobChanged event) {
      wakeUps.remove(event.job());
    } else if (change instanceof Change.JobStarted event) {
      wakeUps.remove(event.job());
    }
  }

  boolean isDue(Job job) {
    return !Objects.equals(wakeUps.get(job), pending.wakeUps());
  }

  void reviewed(Job job) {
    wakeUps.put(job, pending.wakeUps());
  }
}
