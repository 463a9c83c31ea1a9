package dev.berth.gang.internal.cycle;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Maintenance;
import java.util.List;
import java.util.Objects;

/** Evicts what still runs on the nodes of open maintenance windows. */
record MaintenanceReviewer(DispatcherState state, ActionBuffer actions) {
  /** Call before anything starts in a dispatch. */
  void drain() {
    for (Maintenance window : state.cluster().maintenance().open()) {
      window.nodes().stream()
          .map(state.ledger()::node)
          .filter(Objects::nonNull)
          .flatMap(node -> node.allocations().stream())
          .filter(pod -> pod.isLive() && !pod.permanent())
          .map(Job::owning)
          .distinct()
          .toList()
          .forEach(job -> drain(job, window));
    }
  }

  /** It takes only extras, if those are all that the gang has there. */
  private void drain(Job job, Maintenance window) {
    List<Allocation> there =
        Layout.unitsOf(job.tasks()).stream()
            .map(
                unit ->
                    unit.stream()
                        .map(Task::placed)
                        .filter(pod -> pod != null && pod.isLive())
                        .toList())
            .filter(unit -> Iterables.any(unit, pod -> window.nodes().contains(pod.node())))
            .flatMap(List::stream)
            .toList();
    boolean whole = !job.canSpare(there);
    List<Allocation> pods = whole ? job.liveAllocations() : there;
    if (Iterables.all(pods, pod -> !pod.permanent() && job.task(pod.name()).member().evictable())
        && !job.isSpared(state.now())
        && state.budgets().allow(pods)) {
      job.preempt(List.of(), pods, whole, state.now());
      state.budgets().spend(pods);
      actions.drain(job, pods, whole, window);
    }
  }
}
