package dev.berth.gang.internal.explain;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.LifecycleState;
import dev.berth.gang.internal.job.Names;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.Durations;
import dev.berth.gang.internal.state.JobValidator;
import dev.berth.gang.model.GangStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Says where gangs stand and why they wait. It changes nothing, and is valid until a change. */
public final class StatusReporter {
  private final DispatcherState state;
  private final PendingJobs pending;
  private final GangDiagnoser diagnoser;

  public StatusReporter(DispatcherState state, PendingJobs pending) {
    this.state = state;
    this.pending = pending;
    this.diagnoser = new GangDiagnoser(state, pending);
  }

  public GangStatus status(Job job) {
    return status(job, OptionalInt.empty());
  }

  GangStatus status(Job job, OptionalInt position) {
    return describe(job, stateOf(job), why(job), position);
  }

  /** Needs no diagnosis, and so is cheap. */
  static GangStatus.State stateOf(Job job) {
    LifecycleState lifecycle = job.lifecycle().state();
    if (lifecycle.endedAt() != null) {
      return job.lifecycle().outcome();
    }
    if (lifecycle.ending() != null) {
      return GangStatus.State.STOPPING;
    }
    if (lifecycle.suspended()) {
      return GangStatus.State.SUSPENDED;
    }
    return phaseOf(job, hasRoom(job) ? GangStatus.State.RESERVING : GangStatus.State.WAITING);
  }

  private static boolean hasRoom(Job job) {
    return job.reservation() != null && !job.keepsRoomForRepair() && job.hasReservedRoom();
  }

  private GangDiagnosis why(Job job) {
    if (job.isHalted()) {
      return whyHalted(job);
    }
    Reservation reservation = job.reservation();
    if (reservation == null) {
      return withFailedStarts(diagnose(job));
    }
    if (hasRoom(job)) {
      return GangDiagnosis.of(diagnoser.whyReserving(job, reservation));
    }
    // Its members have no room yet, and what is kept for them is not what stops them.
    try (Transaction trial = state.ledger().begin()) {
      state.ledger().cancelReservations(job);
      GangDiagnosis why = diagnose(job);
      trial.rollback();
      return withFailedStarts(why);
    }
  }

  /** To the nodes' reasons, a node that is avoided is only not allowed. */
  private static GangDiagnosis withFailedStarts(GangDiagnosis why) {
    Task task = why.stopped().isEmpty() ? null : why.stopped().get(0);
    if (task == null || task.avoided().isEmpty() || task.history().failedOn().isEmpty()) {
      return why;
    }
    List<Reason> reasons = new ArrayList<>(why.reasons());
    reasons.set(
        0,
        reasons
            .get(0)
            .withMessage(
                "%s failed to start on %s, and keeps away for now; %s"
                    .formatted(
                        task.name(),
                        Names.some(List.copyOf(task.history().failedOn())),
                        reasons.get(0).message())));
    return new GangDiagnosis(List.copyOf(reasons), why.fitted(), why.stopped(), why.domain());
  }

  private GangDiagnosis whyHalted(Job job) {
    LifecycleState lifecycle = job.lifecycle().state();
    Reason ending = lifecycle.ending();
    if (stateOf(job) == GangStatus.State.SUCCEEDED) {
      return GangDiagnosis.of();
    }
    if (ending != null) {
      return GangDiagnosis.of(ending);
    }
    if (lifecycle.suspended()) {
      return GangDiagnosis.of(
          Reason.of(ReasonCode.SUSPENDED, "", "it is suspended; resume it to go on"));
    }
    Duration left = Duration.between(state.now(), requireNonNull(lifecycle.backoffUntil()));
    return GangDiagnosis.of(
        Reason.of(
            ReasonCode.BACKING_OFF,
            "",
            "its last start "
                + (lifecycle.timeouts() > 0 ? "timed out" : "failed")
                + "; it is tried again in "
                + Durations.words(Comparators.max(left, Duration.ZERO))));
  }

  private GangDiagnosis diagnose(Job job) {
    List<Task> tasks = job.pendingTasks();
    if (job.isCreated() && job.size() == 0 && !job.hasSuccesses()) {
      return GangDiagnosis.of(Reason.of(ReasonCode.TOO_FEW_MEMBERS, "", "has no members"));
    }
    if (tasks.isEmpty() && (job.minimumMet() || (job.live() == 0 && !job.isCreated()))) {
      return GangDiagnosis.of();
    }
    Reason rejection =
        !tasks.isEmpty() && pending.isChanged(job) ? JobValidator.rejection(state, job) : null;
    return rejection != null
        ? GangDiagnosis.of(rejection)
        : diagnoser.why(
            PlacementRequest.of(job, tasks), pending.isSetAside(job) ? job.failure() : null);
  }

  /** For a dry run: the status of a job whose reserved room waits for these pods to leave. */
  public GangStatus waitingFor(Job job, List<String> victims) {
    return describe(
        job,
        phaseOf(job, GangStatus.State.RESERVING),
        GangDiagnosis.of(DiagnosisMessages.waitingForVictims(victims)),
        OptionalInt.empty());
  }

  /** For a dry run: the status of a job that would be rejected. */
  public GangStatus rejected(Job job, Reason reason) {
    return describe(job, GangStatus.State.REJECTED, GangDiagnosis.of(reason), OptionalInt.empty());
  }

  private static GangStatus.State phaseOf(Job job, GangStatus.State belowMinimum) {
    return job.minimumMet() && job.present() > 0 ? GangStatus.State.RUNNING : belowMinimum;
  }

  private GangStatus describe(
      Job job, GangStatus.State phase, GangDiagnosis why, OptionalInt position) {
    List<String> waiting = List.copyOf(Lists.transform(job.waitingTasks(), Task::name));
    List<Allocation> reserved =
        job.reservation() == null && phase == GangStatus.State.WAITING
            ? List.of()
            : job.allocations(Allocation::isReserved);
    return new GangStatusValue(
        job.name(),
        phase,
        job.guaranteed(),
        List.copyOf(job.allocations()),
        waiting,
        job.minimum(),
        job.present() + why.fitted() + reserved.size(),
        why.reasons(),
        why.stopped().isEmpty() ? Optional.empty() : Optional.of(why.stopped().get(0).name()),
        why.domain(),
        new Backfill(state).expectedStart(job),
        ImmutableSet.copyOf(Lists.transform(why.stopped(), Task::name)),
        ImmutableSet.<String>builder()
            .addAll(waiting)
            .addAll(Lists.transform(reserved, Allocation::name))
            .build(),
        job.spec().queue(),
        job.priority(),
        position,
        MemberStatuses.of(job),
        job.lifecycle().state().requeues(),
        ImmutableMap.copyOf(job.relocation().history().destination()),
        Optional.ofNullable(job.lifecycle().state().endedAt()));
  }
}
