package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.MemberStatus;
import dev.berth.gang.model.StopReason;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decides what follows when one of a job's attempts starts or ends, and when the job is suspended
 * or cancelled: whether a member runs again, and whether the job can go on. What needs the time is
 * left to those who hear its {@link Change}s.
 */
public final class Lifecycle {
  /** A created job's member may fail this many starts in a row, on as many nodes. */
  static final int MAX_FAILED_STARTS = 10;

  private final Job job;
  private final JobStore store;
  private final UndoableMap<String, FinishedMember> finished;

  Lifecycle(Job job, JobStore store) {
    this.job = job;
    this.store = store;
    this.finished = new UndoableMap<>(store.ledger());
  }

  public LifecycleState state() {
    return job.state().lifecycle();
  }

  public void set(LifecycleState next) {
    job.set(job.state().withLifecycle(next));
  }

  public Collection<FinishedMember> finished() {
    return finished.values();
  }

  public @Nullable FinishedMember finished(String pod) {
    return finished.get(pod);
  }

  /** Keeps the outcome of a member that the job no longer has. */
  public void remember(FinishedMember member) {
    finished.put(member.pod().name(), member);
    store.touched(job, member.pod().name());
  }

  // Starts.

  /** The host has confirmed a start. */
  public void started(Task task) {
    if (!task.history().confirmed()) {
      task.started();
      store.nodeStarts().confirmed(requireNonNull(task.placed()).node());
      ran();
      if (job.hasLayout() && job.live() < job.size()) {
        // Its segment may now be restarted elsewhere.
        store.requestReview();
      }
    }
  }

  /** Notes that a member has really run. */
  private void ran() {
    LifecycleState before = state();
    if (!before.stillStarting() || job.minimumConfirmed()) {
      set(
          before
              .withStillStarting(false)
              .withClearedRoom(false)
              .withWastedClearings(0)
              .withTimeouts(0));
    }
    store.publishQuietly(new Change.AttemptsChanged(job));
  }

  /** Whether some of its minimum run, and the rest have never been confirmed. */
  public boolean isPartlyStarted() {
    return state().stillStarting() && job.confirmed() > 0;
  }

  public void foundPartlyStarted() {
    set(state().withStillStarting(!job.minimumConfirmed()));
    store.publishQuietly(new Change.AttemptsChanged(job));
  }

  /** Leaves its waiting members alone until then, or with null tries them again. */
  public void backOff(@Nullable Instant until) {
    if (!Objects.equals(until, state().backoffUntil())) {
      job.changed();
      job.cancelReservation();
      set(state().withBackoffUntil(until));
      job.waitsAnew();
    }
  }

  // Ends of attempts.

  /**
   * Frees a placed member's room. It then waits again, or has ended for good.
   *
   * @param avoidsNode whether a failed start is counted, and makes the member avoid its node
   */
  public void attemptEnded(Task task, AttemptEnd how, boolean avoidsNode) {
    boolean hadMinimum = job.minimumMet();
    String node = job.members().release(task, how != AttemptEnd.SUCCEEDED);
    Termination leaving = task.termination();
    boolean neverRan = !task.history().confirmed();
    if (how == AttemptEnd.SUCCEEDED) {
      succeed(task);
    } else if (state().ending() != null) {
      finish(task, MemberStatus.State.STOPPED);
    } else if (leaving != null && leaving.cause() == Termination.Cause.MOVE) {
      requeueIf(job.isCreated(), task, "MOVED");
    } else if (leaving != null && leaving.isEviction()) {
      requeueIf(leaving.cause() == Termination.Cause.EVICTION_WITH_REQUEUE, task, "EVICTED");
    } else if (leaving != null && leaving.stop() != null) {
      if (leaving.isRestart() && !job.isCreated() && how != AttemptEnd.START_FAILED) {
        finish(task, MemberStatus.State.STOPPED);
      } else if (leaving.isTimeout() && neverRan) {
        failStart(task, avoidsNode ? node : null, avoidsNode, leaving.stop().name());
      } else {
        requeue(task, leaving.stop().name());
      }
    } else if (leaving == null
        && (how == AttemptEnd.START_FAILED
            || (how == AttemptEnd.LOST && neverRan && job.isCreated()))) {
      // A start that a crash of the host cut short says nothing about the node.
      boolean cutShort = how == AttemptEnd.LOST && store.predatesRestart(task.history().last());
      failStart(task, avoidsNode && !cutShort ? node : null, avoidsNode, "START_FAILED");
      job.startRevoked();
    } else if (how == AttemptEnd.LOST) {
      if (job.isCreated()
          && avoidsNode
          && task.history().count() > 1
          && !store.predatesRestart(task.history().last())) {
        // A node that loses each pod at once would otherwise get this one back for ever.
        task.setHistory(task.history().startFailedOn(node));
        store.publishQuietly(new Change.StartFailed(task));
      }
      requeueIf(takeRequeue(hadMinimum && !job.minimumMet()), task, "LOST");
    } else {
      fail(task, "failed");
    }
    store.publishQuietly(new Change.AttemptsChanged(job));
  }

  /** A member's success counts, even if it was being stopped or already waits again. */
  public void succeed(Task task) {
    job.members().countSuccess(task);
    finish(task, MemberStatus.State.SUCCEEDED);
    ran();
  }

  private void failStart(Task task, @Nullable String badNode, boolean counts, String cause) {
    if (counts) {
      task.setHistory(task.history().startFailedOn(badNode));
    }
    if (job.isCreated()
        && badNode != null
        && !store.nodeStarts().failedAfterAnother(badNode, job)
        && failsEverywhere(task.history())) {
      fail(
          task,
          "failed to start %d times in a row, on %s"
              .formatted(
                  task.history().failedStarts(),
                  Names.some(List.copyOf(task.history().failedOn()))));
      return;
    }
    if (badNode != null) {
      store.publishQuietly(new Change.StartFailed(task));
    }
    requeue(task, cause);
  }

  /** On a full cluster the one node with room may be a broken one, which proves nothing. */
  private boolean failsEverywhere(AttemptHistory history) {
    return history.failedStarts() >= MAX_FAILED_STARTS
        && history.failedOn().size() >= Math.min(MAX_FAILED_STARTS, store.ledger().nodes().size());
  }

  private void fail(Task task, String what) {
    int retries = task.history().retries();
    if (retries < job.spec().maxRetries()) {
      task.setHistory(task.history().retried());
      requeue(task, "FAILED");
      return;
    }
    finish(task, MemberStatus.State.FAILED);
    String message =
        task.name()
            + " "
            + what
            + (retries == 0 ? "" : ", after " + retries + (retries == 1 ? " retry" : " retries"));
    endIfOutOfReach(Reason.of(ReasonCode.MEMBER_FAILED, task.name(), message));
  }

  private void requeueIf(boolean allowed, Task task, String cause) {
    if (allowed) {
      requeue(task, cause);
    } else {
      finish(task, MemberStatus.State.STOPPED);
      endIfOutOfReach(requeueLimit("lost " + task.name()));
    }
  }

  private void requeue(Task task, String cause) {
    task.waitAgain();
    job.waitsAnew();
    store
        .events()
        .add(
            GangEvent.Kind.REQUEUED,
            job,
            List.of(task.name()),
            cause,
            () -> task.name() + " waits again after attempt " + task.history().count());
  }

  /** Returns whether members may come back. Only a fall below the minimum is counted. */
  private boolean takeRequeue(boolean fellBelowMinimum) {
    int limit = job.isCreated() ? job.spec().maxRequeues().orElse(Integer.MAX_VALUE) : 0;
    boolean allowed = fellBelowMinimum ? state().requeues() < limit : limit > 0;
    if (allowed && fellBelowMinimum) {
      set(state().withRequeues(state().requeues() + 1));
    }
    return allowed;
  }

  private Reason requeueLimit(String what) {
    return Reason.of(
        ReasonCode.REQUEUE_LIMIT,
        "",
        "it " + what + ", and its maxRequeues is " + job.spec().maxRequeues().orElse(0));
  }

  private void finish(Task task, MemberStatus.State outcome) {
    if (job.isCreated()) {
      remember(new FinishedMember(task.member(), task.index(), outcome, task.history().count()));
    }
    job.members().drop(task);
  }

  private void endIfOutOfReach(Reason why) {
    if (job.isCreated() && !job.minimumInReach()) {
      end(why);
    }
  }

  // Stops.

  /** Returns how the victims of an eviction leave. Without a requeue, a whole one ends the job. */
  Termination evicted(boolean whole) {
    boolean returns = takeRequeue(whole);
    if (whole && !returns && job.isCreated()) {
      set(state().withEnding(requeueLimit("was evicted")));
    }
    return Termination.by(
        returns ? Termination.Cause.EVICTION_WITH_REQUEUE : Termination.Cause.EVICTION);
  }

  /** Whether the host may keep a pod that it was told to stop. */
  public boolean mayRefuse(Task task) {
    Termination leaving = task.termination();
    Reason ending = state().ending();
    return leaving != null
        && (leaving.isEviction() || leaving.isRestart())
        && !state().suspended()
        && (ending == null || (ending.code() == ReasonCode.REQUEUE_LIMIT && job.minimumInReach()));
  }

  /** The host keeps a pod that it was told to stop. Call before its termination is cancelled. */
  void refused(Task task) {
    // An eviction that took nothing from the job does not use up a requeue.
    boolean undone =
        requireNonNull(task.termination()).cause() == Termination.Cause.EVICTION_WITH_REQUEUE
            && job.present() + 1 == job.minimum();
    set(state().withEnding(null).withRequeues(Math.max(0, state().requeues() - (undone ? 1 : 0))));
    backOff(null);
    store.publishQuietly(new Change.AttemptsChanged(job));
  }

  /** Drops the waiting members, which can never be placed as asked. */
  public void reject(Reason why) {
    List<Task> tasks = job.pendingTasks();
    store
        .events()
        .add(
            GangEvent.Kind.REJECTED,
            job,
            Lists.transform(tasks, Task::name),
            why.code().name(),
            why::message);
    tasks.forEach(task -> finish(task, MemberStatus.State.FAILED));
    endIfOutOfReach(why);
  }

  public void suspend() {
    if (!state().suspended() && state().ending() == null) {
      set(state().withSuspended(true));
      stopAll(StopReason.SUSPENDED);
    }
  }

  public void resume() {
    backOff(null);
    if (state().suspended()) {
      job.changed();
      set(state().withSuspended(false));
      job.restartWait();
    }
  }

  public void cancel() {
    Reason ending = state().ending();
    // The host could still refuse an eviction, and so bring the job back.
    if (ending == null || ending.code() == ReasonCode.REQUEUE_LIMIT) {
      end(Reason.of(ReasonCode.CANCELLED, "", "it was cancelled"));
    }
  }

  private void end(Reason why) {
    set(state().withEnding(why));
    stopWhatMayNotRun();
  }

  /** Stops the pods of a job that is suspended or ending. */
  public void stopWhatMayNotRun() {
    Reason ending = state().ending();
    if (ending != null) {
      stopAll(
          ending.code() == ReasonCode.CANCELLED ? StopReason.CANCELLED : StopReason.GANG_FAILED);
    } else if (state().suspended()) {
      stopAll(StopReason.SUSPENDED);
    }
  }

  public void stopAll(StopReason reason) {
    stop(job.liveAllocations().stream().map(pod -> job.task(pod.name())).toList(), reason);
  }

  /** Has the host stop these live members. */
  public void stop(List<Task> tasks, StopReason reason) {
    job.stop(tasks, Termination.forStop(reason));
    if (!tasks.isEmpty()) {
      store.publishQuietly(new Change.Stopping(job, tasks, reason));
    }
    store.publishQuietly(new Change.AttemptsChanged(job));
  }

  // The job's end.

  /** Whether nothing of it runs, and nothing more will. */
  public boolean isOver() {
    return !job.isRemoved()
        && job.live() + job.terminating() == 0
        && (state().ending() != null
            || (job.size() == 0 && finished.size() > 0 && job.minimumMet()));
  }

  /** Ends a job that {@link #isOver}. */
  public void complete(Instant now) {
    List.copyOf(job.tasks()).forEach(task -> finish(task, MemberStatus.State.STOPPED));
    set(state().withEndedAt(now));
    job.withdraw();
  }

  /** The state of a job that has ended. */
  public GangStatus.State outcome() {
    Reason ending = state().ending();
    boolean allSucceeded =
        job.present() == finished.size() && job.hasSuccesses() && job.minimumMet();
    if (ending != null && ending.code() == ReasonCode.CANCELLED && !allSucceeded) {
      return GangStatus.State.CANCELLED;
    }
    if (ending == null || (job.hasSuccesses() && job.minimumMet())) {
      return GangStatus.State.SUCCEEDED;
    }
    return ending.code() == ReasonCode.INVALID_REQUEST
        ? GangStatus.State.REJECTED
        : GangStatus.State.FAILED;
  }
}
