package dev.berth.gang.internal.lifecycle;

import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.action.ActionValues;
import dev.berth.gang.internal.explain.StatusReporter;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.GangStatus;
import java.util.List;

/** Ends the jobs that are over, and keeps the latest created ones for the host to see. */
public final class JobEndings {
  private final DispatcherState state;
  private final JobStore jobs;
  private final UndoableSet<Job> candidates;

  /** Whether a host acknowledges each end, before which its job is not forgotten. */
  private boolean awaitsHost;

  public JobEndings(DispatcherState state) {
    this.state = state;
    this.jobs = state.jobs();
    candidates = new UndoableSet<>(state.ledger());
    jobs.subscribe(
        change -> {
          if (change instanceof Change.JobChanged event
              && (event.job().isCreated() || event.job().isHalted())) {
            candidates.add(event.job());
          }
        });
  }

  public void awaitHost() {
    boolean before = awaitsHost;
    state.ledger().onRollback(() -> awaitsHost = before);
    awaitsHost = true;
  }

  public void review(PendingJobs pending, ActionBuffer actions) {
    for (Job job : candidates.drain()) {
      if (job.lifecycle().isOver()) {
        job.lifecycle().complete(state.now());
        candidates.remove(job);
        if (job.isCreated()) {
          announce(job, new StatusReporter(state, pending).status(job), actions);
        }
      }
    }
    while (jobs.allEnded().size() > state.settings().keepEnded()) {
      Job oldest = jobs.allEnded().iterator().next();
      if (!oldest.lifecycle().state().announced()) {
        break;
      }
      jobs.forgetEnded(oldest.name());
    }
  }

  private void announce(Job job, GangStatus status, ActionBuffer actions) {
    job.lifecycle().set(job.lifecycle().state().withAnnounced(!awaitsHost));
    jobs.keepEnded(job);
    actions.add(new ActionValues.Ended(status));
    jobs.events()
        .add(
            GangEvent.Kind.ENDED,
            job,
            List.of(),
            status.state().name(),
            () ->
                status.reasons().isEmpty()
                    ? "it has succeeded"
                    : status.reasons().get(0).message());
  }
}
