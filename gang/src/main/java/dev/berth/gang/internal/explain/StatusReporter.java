package dev.berth.gang.internal.explain;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.JobValidator;
import dev.berth.gang.model.GangStatus;
import java.util.List;
import java.util.Optional;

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
    Reservation reservation = job.reservation();
    if (reservation == null) {
      return describe(job, phaseOf(job, GangStatus.State.WAITING), diagnose(job));
    }
    if (!job.keepsRoomForRepair() && !state.ledger().reservationsOf(job).isEmpty()) {
      return reserving(job, diagnoser.whyReserving(job, reservation));
    }
    // Its members have no room yet, and what is kept for them is not what stops them.
    GangDiagnosis why;
    try (Transaction trial = state.ledger().begin()) {
      state.ledger().cancelReservations(job);
      why = diagnose(job);
      trial.rollback();
    }
    return describe(job, phaseOf(job, GangStatus.State.WAITING), why);
  }

  private GangDiagnosis diagnose(Job job) {
    List<Task> tasks = job.pendingTasks();
    if (tasks.isEmpty() && (job.minimumMet() || job.live() == 0)) {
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
    return reserving(job, DiagnosisMessages.waitingForVictims(victims));
  }

  /** For a dry run: the status of a job that would be rejected. */
  public GangStatus rejected(Job job, Reason reason) {
    return describe(job, GangStatus.State.REJECTED, GangDiagnosis.of(reason));
  }

  private GangStatus reserving(Job job, Reason reason) {
    return describe(job, phaseOf(job, GangStatus.State.RESERVING), GangDiagnosis.of(reason));
  }

  private static GangStatus.State phaseOf(Job job, GangStatus.State belowMinimum) {
    return job.minimumMet() && job.present() > 0 ? GangStatus.State.RUNNING : belowMinimum;
  }

  private GangStatus describe(Job job, GangStatus.State phase, GangDiagnosis why) {
    List<String> waiting = List.copyOf(Lists.transform(job.pendingTasks(), Task::name));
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
            .build());
  }
}
