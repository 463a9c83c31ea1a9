package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import com.netflix.fenzo.SchedulingResult;
import com.netflix.fenzo.TaskAssignmentResult;
import com.netflix.fenzo.TaskScheduler;
import com.netflix.fenzo.VMAssignmentResult;
import com.netflix.fenzo.VirtualMachineLease;
import com.netflix.fenzo.plugins.BinPackingFitnessCalculators;
import java.util.ArrayList;
import java.util.List;

/**
 * A workload running on Fenzo, set up for its best speed at exact evaluation: each node is offered
 * once and for all, and offers are never rejected, which spares it a quadratic lookup.
 */
final class FenzoCluster implements AutoCloseable {
  private final TaskScheduler scheduler =
      new TaskScheduler.Builder()
          .withFitnessCalculator(BinPackingFitnessCalculators.cpuMemBinPacker)
          .withFitnessGoodEnoughFunction(fitness -> false)
          .withSingleOfferPerVM(true)
          .withMaxOffersToReject(0)
          .withLeaseOfferExpirySecs(1_000_000)
          .withLeaseRejectAction(offer -> {})
          .disableShortfallEvaluation()
          .build();
  private final Workload workload;
  private final Churn churn;

  /** Takes over a churn in progress, with each of its pods on the node that it has there. */
  FenzoCluster(Workload workload, Churn churn) {
    this.workload = workload;
    this.churn = churn;
    scheduler.scheduleOnce(
        List.of(), workload.machines().stream().<VirtualMachineLease>map(FenzoOffer::new).toList());
    for (Churn.Running pod : churn.running()) {
      scheduler.getTaskAssigner().call(new FenzoTask(pod.name(), pod.shape()), pod.node());
    }
  }

  List<FenzoTask> arrivals(int count) {
    List<FenzoTask> tasks = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      tasks.add(new FenzoTask(churn.nextName(), churn.nextShape()));
    }
    return tasks;
  }

  /** Places a batch in one call, and confirms each assignment as Fenzo requires. */
  List<TaskAssignmentResult> place(List<FenzoTask> tasks) {
    SchedulingResult result = scheduler.scheduleOnce(tasks, List.of());
    checkState(result.getExceptions().isEmpty(), "Fenzo failed: %s", result.getExceptions());
    List<TaskAssignmentResult> assignments = new ArrayList<>(tasks.size());
    for (VMAssignmentResult node : result.getResultMap().values()) {
      for (TaskAssignmentResult assignment : node.getTasksAssigned()) {
        FenzoTask task = (FenzoTask) assignment.getRequest();
        scheduler.getTaskAssigner().call(task, node.getHostname());
        churn.started(task.getId(), task.shape, node.getHostname());
        assignments.add(assignment);
      }
    }
    for (int i = assignments.size(); i < tasks.size(); i++) {
      churn.refused("no node in Fenzo");
    }
    return assignments;
  }

  List<Churn.Running> releaseExcess() {
    List<Churn.Running> ended = new ArrayList<>();
    churn.releaseExcess(ended::add);
    ended.forEach(pod -> scheduler.getTaskUnAssigner().call(pod.name(), pod.node()));
    return ended;
  }

  void checkSteady() {
    // Fenzo books releases at the start of its next call.
    scheduler.scheduleOnce(List.of(), List.of());
    double freeCores =
        scheduler.getVmCurrentStates().stream()
            .mapToDouble(node -> node.getCurrAvailableResources().cpuCores())
            .sum();
    churn.checkSteady(workload.millicores() - Math.round(freeCores * 1000));
  }

  @Override
  public void close() {
    scheduler.shutdown();
  }
}
