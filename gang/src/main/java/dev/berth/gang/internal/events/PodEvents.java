package dev.berth.gang.internal.events;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.AttemptEnd;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobStore;
import dev.berth.gang.internal.job.Origin;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.job.Termination;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Applies what the host reports about pods, by name or by attempt. */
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
    Allocation reported =
        record == null
            ? facts.reported(pod, node, null, List.of())
            : facts.reported(pod, node, record.gpusByClaim(), record.devices());
    if (jobs.task(pod.name()) == null) {
      new JobSubmitter(state).submitAlone(pod, Origin.BOUND);
    }
    Task task = requireNonNull(jobs.task(pod.name()));
    Allocation earlier = ledger.allocation(pod.name());
    if (earlier != null && earlier.isReserved()) {
      task.job().cancelReservation();
      earlier = null;
    }
    if (earlier == null
        || !onSameCards(earlier, reported)
        || !earlier.pod().equals(pod)
        || earlier.provisional() != reported.provisional()) {
      book(task, reported.inGang(task.job().info()), earlier, record);
    }
    if (earlier == null || !earlier.node().equals(node)) {
      task.beginAttempt();
    }
    // A host that restores a pod from its record may not know yet whether it has started.
    if (task.job().isCreated() || (earlier != null && earlier.state() != Placement.State.RUNNING)) {
      task.job().lifecycle().started(task);
    }
    task.job().lifecycle().stopWhatMayNotRun();
    return requireNonNull(ledger.allocation(pod.name()));
  }

  private static boolean onSameCards(Allocation one, Allocation other) {
    return one.node().equals(other.node())
        && one.gpusByClaim().equals(other.gpusByClaim())
        && Set.copyOf(one.devices()).equals(Set.copyOf(other.devices()));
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

  /** Applies a report about a pod's name. Returns false if the pod is not known. */
  public boolean byName(String pod, Consumer<Task> report) {
    Task task = jobs.task(pod);
    if (task != null) {
      checkArgument(
          !task.job().isCreated(),
          "pod \"%s\" is in gang \"%s\", which was created; report by the attempt's id, not by name",
          pod,
          task.job());
      report.accept(task);
    }
    return task != null;
  }

  /** Applies a report about an attempt. Returns false, and does nothing, if that is over. */
  public boolean byAttempt(long attempt, Consumer<Task> report) {
    Task task = jobs.taskOf(attempt);
    if (task == null || !task.isIn(attempt)) {
      return false;
    }
    report.accept(task);
    return true;
  }

  /** A success also counts if its attempt was reported gone, and the member has had none since. */
  public boolean succeeded(long attempt) {
    Task task = jobs.taskOf(attempt);
    if (task != null && task.placed() == null) {
      task.job().lifecycle().succeed(task);
      return true;
    }
    return byAttempt(attempt, placed -> ended(placed, AttemptEnd.SUCCEEDED));
  }

  public void started(Task task) {
    if (task.placed() != null) {
      task.job().lifecycle().started(task);
    }
  }

  /** A member that has no node is dropped. */
  public void ended(Task task, AttemptEnd how) {
    if (task.placed() == null) {
      task.job().members().forget(task);
    } else {
      task.job().lifecycle().attemptEnded(task, how, true);
    }
  }

  /** Without a stated time, the member avoids the node for longer after each failure. */
  public void startFailed(Task task, @Nullable Duration avoidNodeFor) {
    Allocation placed = task.placed();
    if (placed != null && !task.history().confirmed()) {
      task.job().lifecycle().attemptEnded(task, AttemptEnd.START_FAILED, avoidNodeFor == null);
      if (avoidNodeFor != null && task.equals(jobs.task(task.name()))) {
        state.avoid(task, List.of(placed.node()), avoidNodeFor);
      }
    }
  }

  public void terminating(Task task) {
    if (task.placed() == null) {
      task.job().members().forget(task);
    } else if (!task.isTerminating()) {
      task.terminate(Termination.by(Termination.Cause.HOST));
    }
  }

  public void evictionRefused(Task task) {
    keep(task, state.settings().evictionRetry());
  }

  public void evictionCalledOff(Task task) {
    keep(task, Duration.ZERO);
  }

  private void keep(Task task, Duration sparedFor) {
    Job job = task.job();
    if (!job.lifecycle().mayRefuse(task)) {
      return;
    }
    String pod = task.name();
    Instant retry = state.now().plus(sparedFor);
    job.stopRefused(task, retry);
    state.timers().schedule(retry, () -> !job.isRemoved(), jobs::clusterChanged);
    jobs.cancelReservations(
        other -> !other.hasHold() && requireNonNull(other.reservation()).awaited().contains(pod));
    jobs.cancelled(facts.bind(requireNonNull(ledger.allocation(pod)).in(task.stateIfKept())));
    // Its quota went to the preemptor. If that has started, the job now only borrows.
    if (job.guaranteed() && !state.charging().charge(requireNonNull(ledger.allocation(pod)))) {
      job.demote(null);
    }
  }

  /** Whether a pod that was found on these cards would be charged to its tenant's quota. */
  public boolean wouldGuarantee(Gang gang, String node, PlacementRecord record) {
    checkArgument(
        gang.members().size() == 1,
        "gang \"%s\" has %s members; give it the one pod to ask about",
        gang.name(),
        gang.members().size());
    try (Transaction trial = ledger.begin()) {
      new JobSubmitter(state).submit(gang.withSubmittedAt(state.now()), Origin.SUBMITTED);
      Pod pod = gang.members().get(0).pod();
      var unused = bind(pod, node, record);
      state.charging().rechargeIfDue();
      boolean charged = requireNonNull(ledger.allocation(pod.name())).charge() != null;
      trial.rollback();
      return charged;
    }
  }
}
