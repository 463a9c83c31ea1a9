package dev.berth.gang.internal.events;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.PlacementRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Applies what the host reports about pods. A report about an unknown pod returns false. */
public final class PodEvents {
  private final DispatcherState state;
  private final Ledger ledger;
  private final JobStore jobs;
  private final FactApplier facts;

  public PodEvents(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
    this.jobs = state.jobs();
    this.facts = new FactApplier(ledger);
  }

  public Placement bind(Pod pod, String node, @Nullable PlacementRecord record) {
    Allocation reported = facts.reported(pod, node, record == null ? null : record.gpusByClaim());
    if (jobs.task(pod.name()) == null) {
      new JobSubmitter(state).submitAlone(pod);
    }
    Task task = requireNonNull(jobs.task(pod.name()));
    Allocation earlier = ledger.allocation(pod.name());
    if (earlier != null && earlier.isReserved()) {
      task.job().cancelReservation();
      earlier = null;
    }
    if (earlier != null
        && onSameCards(earlier, reported)
        && earlier.pod().equals(pod)
        && earlier.provisional() == reported.provisional()) {
      task.started();
    } else {
      book(task, reported, earlier, record);
    }
    return requireNonNull(ledger.allocation(pod.name()));
  }

  private static boolean onSameCards(Allocation one, Allocation other) {
    return one.node().equals(other.node()) && one.gpusByClaim().equals(other.gpusByClaim());
  }

  private void book(
      Task task,
      Allocation reported,
      @Nullable Allocation earlier,
      @Nullable PlacementRecord record) {
    Job job = task.job();
    Allocation kept = earlier != null && onSameCards(earlier, reported) ? earlier : null;
    task.bound(reported.pod());
    if (kept == null && !task.isTerminating()) {
      // The room that its gang has reserved may lie in another domain or chain.
      job.cancelReservation();
    }
    if (earlier != null) {
      jobs.publish(new Change.RoomFreed(earlier));
    }
    Allocation next = reported.ownedBy(job).chargedTo(kept == null ? null : kept.charge());
    jobs.cancelled(facts.bind(task.isTerminating() ? next.in(Placement.State.TERMINATING) : next));
    if (kept == null || kept.provisional()) {
      job.recordsChanged();
      if (record != null) {
        job.restore(task, record);
      }
    }
    Allocation booked = requireNonNull(ledger.allocation(task.name()));
    if (job.guaranteed() && !task.isTerminating() && booked.charge() == null) {
      state.charging().chargeAsRecorded(booked);
    }
    jobs.publish(new Change.PodBound(reported.pod()));
    if (job.hasExtras()) {
      jobs.publish(new Change.MoreEvictable());
    }
  }

  public boolean started(String pod) {
    return report(pod, Task::started);
  }

  public boolean startFailed(String pod, Duration avoidNodeFor) {
    return report(pod, task -> startFailed(task, avoidNodeFor));
  }

  private void startFailed(Task task, Duration avoidNodeFor) {
    Allocation allocation = ledger.allocation(task.name());
    if (task.isTerminatingUnconfirmed()) {
      task.job().memberGone(task, false);
    } else if (allocation != null && allocation.state() == Placement.State.STARTING) {
      task.job().startFailed(task);
      if (!avoidNodeFor.isZero()) {
        Instant until = state.now().plus(avoidNodeFor);
        task.avoid(allocation.node(), until);
        state
            .timers()
            .schedule(
                until,
                () -> task.equals(jobs.task(task.name())),
                () -> task.stopAvoiding(state.now()));
      }
    }
  }

  public boolean terminating(String pod) {
    Allocation allocation = ledger.allocation(pod);
    if (allocation == null || allocation.isReserved()) {
      return gone(pod, false);
    }
    return allocation.isTerminating() || report(pod, task -> task.terminate(false));
  }

  public boolean evictionRefused(String pod) {
    return report(pod, this::evictionRefused);
  }

  private void evictionRefused(Task task) {
    if (!task.isEvicted()) {
      return;
    }
    Job job = task.job();
    String pod = task.name();
    Instant retry = state.now().plus(state.settings().evictionRetry());
    job.evictionRefused(task, retry);
    state.timers().schedule(retry, () -> !job.isRemoved(), jobs::clusterChanged);
    jobs.cancelReservations(
        other -> !other.hasHold() && requireNonNull(other.reservation()).awaited().contains(pod));
    jobs.cancelled(facts.bind(requireNonNull(ledger.allocation(pod)).in(Placement.State.RUNNING)));
    // Its quota went to the preemptor. If that has started, the job now only borrows.
    if (job.guaranteed() && !state.charging().charge(requireNonNull(ledger.allocation(pod)))) {
      job.demote();
    }
  }

  public boolean gone(String pod, boolean succeeded) {
    return report(pod, task -> task.job().memberGone(task, succeeded));
  }

  private boolean report(String pod, Consumer<Task> change) {
    Task task = jobs.task(pod);
    if (task != null) {
      change.accept(task);
    }
    return task != null;
  }
}
