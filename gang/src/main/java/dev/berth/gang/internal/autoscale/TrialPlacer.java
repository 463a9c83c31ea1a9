package dev.berth.gang.internal.autoscale;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Gpu;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.state.JobValidator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Books members on the ledger alone, in the caller's transaction, to see if they would fit. */
record TrialPlacer(DispatcherState state) {
  /**
   * Returns the valid jobs with members that wait or are reserved, in their order within queues.
   */
  List<Job> waitingJobs(PendingJobs pending) {
    return state.jobs().all().stream()
        .filter(job -> reserves(job) || (job.live() < job.size() && !job.pendingTasks().isEmpty()))
        .filter(job -> pending.isQueued(job) || JobValidator.rejection(state, job) == null)
        .sorted(state.jobOrder())
        .toList();
  }

  boolean reserves(Job job) {
    return job.reservation() != null && !job.keepsRoomForRepair();
  }

  /** Returns the names of a job's members that wait or are reserved. */
  List<String> unstarted(Job job) {
    return Stream.concat(
            job.pendingTasks().stream().map(Task::name),
            job.allocations(Allocation::isReserved).stream().map(Allocation::name))
        .toList();
  }

  /** Books a job's minimum, in place of any room that it has reserved, or else one more extra. */
  boolean place(Job job, GangPlacer.Limit limit) {
    return place(job, limit, UnaryOperator.identity());
  }

  /** Books a minimum that waits only because it is kept to one chain, if its cards are alike. */
  boolean placeAcrossChains(Job job) {
    try (Transaction attempt = state.ledger().begin()) {
      boolean fits =
          place(job, state::overLimit, PlacementRequest::acrossChains)
              && job.liveAllocations().stream().flatMap(this::models).distinct().count() == 1;
      if (fits) {
        attempt.commit();
      }
      return fits;
    }
  }

  private Stream<String> models(Allocation allocation) {
    return state.ledger().nodeOf(allocation).node().gpus().stream()
        .filter(gpu -> allocation.gpus().contains(gpu.index()))
        .map(Gpu::model);
  }

  private boolean place(Job job, GangPlacer.Limit limit, UnaryOperator<PlacementRequest> relax) {
    try (Transaction attempt = state.ledger().begin()) {
      job.cancelReservation();
      PlacementRequest request = relax.apply(PlacementRequest.of(job));
      boolean fits =
          request.members() > 0 && new GangPlacer(state.cluster(), request, limit).place() != null;
      if (fits) {
        attempt.commit();
      }
      return fits;
    } catch (PluginException e) {
      // A dispatch sets such a job aside too, and reports the failure.
      return false;
    }
  }
}
