package dev.berth.gang.internal.explain;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.internal.job.Names;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.preemption.Preemptor;
import dev.berth.gang.internal.preemption.VictimRights;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.List;
import java.util.Optional;

/** Finds why nobody is evicted for a request that does not fit on free room. */
record EvictionObstacles(DispatcherState state, PlacementRequest request) {
  private static final int MAX_NAMED = 3;

  List<Reason> find() {
    List<List<String>> leaving = request.job().leavingVictims();
    if (leaving.size() >= VictimRights.MAX_LEAVING_SETS) {
      List<String> pods =
          leaving.stream()
              .flatMap(List::stream)
              .distinct()
              .filter(
                  pod ->
                      Optional.ofNullable(state.jobs().task(pod))
                          .filter(Task::isEvicted)
                          .isPresent())
              .toList();
      return List.of(
          Reason.of(
              ReasonCode.WAITING_FOR_VICTIMS,
              pods.get(0),
              "its earlier victims " + Names.some(pods) + " have yet to leave"));
    }
    return new Preemptor(state, request, null).obstacles().stream().limit(MAX_NAMED).toList();
  }
}
