package dev.berth.gang.internal.cycle;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.gang.internal.admission.AdmissionPlanner;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.job.Vacancy;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.StopReason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Restarts a segment elsewhere when its domain has no room for a member that it has lost. Its other
 * members are stopped if the whole can get room, or if the gang can do without it.
 */
record SegmentRepairer(DispatcherState state, AdmissionPlanner planner) {
  /** The live members of the segments that a request would complete. */
  static List<Allocation> survivorsOf(PlacementRequest request) {
    Job job = request.job();
    if (!request.isLaidOut() || job.live() == 0) {
      return List.of();
    }
    Set<Object> running =
        job.liveAllocations().stream()
            .map(pod -> placeOf(job.task(pod.name())))
            .collect(Collectors.toSet());
    Set<Layout.Part> broken = new HashSet<>();
    for (Task task : request.tasks()) {
      // A second member for a rank that is running fills no gap.
      if (!running.contains(placeOf(task))) {
        broken.add(Layout.unitOf(task));
      }
    }
    broken.remove(null);
    return job.allocations(
        pod -> pod.isLive() && broken.contains(Layout.unitOf(job.task(pod.name()))));
  }

  /** For a request that has no plan. Returns whether its survivors were stopped. */
  boolean relocate(PlacementRequest request, List<Allocation> survivors) {
    Job job = request.job();
    List<Task> tasks = Lists.transform(survivors, pod -> job.task(pod.name()));
    if (job.terminating() > 0
        || job.isSpared(state.now())
        || !Iterables.all(tasks, task -> task.mayStopAmong(survivors) && task.history().confirmed())
        || !state.budgets().allow(survivors)) {
      return false;
    }
    Plan plan = planWithout(survivors, request);
    if (plan == null && !job.canSpare(survivors)) {
      return false;
    }
    state.budgets().spend(survivors);
    job.lifecycle().stop(List.copyOf(tasks), StopReason.SEGMENT_REPAIR);
    // Victims are evicted only once the segment has left, by a plan of that time.
    if (plan != null && plan.needsNobody() && job.live() > 0 && !job.minimumMet()) {
      job.repairAnew();
      for (Allocation member : plan.placed()) {
        job.keepForRepair(
            member.givenTo(member.pod().withName(Vacancy.placeholderFor(member.name()))));
      }
    }
    return true;
  }

  private static Object placeOf(Task task) {
    return Arrays.asList(task.layout(), task.rank());
  }

  private @Nullable Plan planWithout(List<Allocation> survivors, PlacementRequest request) {
    Job job = request.job();
    try (Transaction trial = state.ledger().begin()) {
      List<Task> tasks = new ArrayList<>(request.tasks());
      for (Allocation pod : survivors) {
        state.ledger().remove(pod.name());
        tasks.add(job.task(pod.name()));
      }
      tasks.sort(Comparator.comparingLong(Task::index));
      Plan plan = planner.anyPlan(PlacementRequest.of(job, tasks));
      trial.rollback();
      return plan != null && plan.placed().size() == tasks.size() ? plan : null;
    }
  }
}
