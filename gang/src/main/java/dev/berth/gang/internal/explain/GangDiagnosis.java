package dev.berth.gang.internal.explain;

import dev.berth.core.decision.Reason;
import dev.berth.gang.internal.job.Task;
import dev.berth.topology.Domain;
import java.util.List;
import java.util.Optional;

/**
 * Why a request fails, and how near it came.
 *
 * @param stopped the member that found no node, then those that are stopped with it
 */
record GangDiagnosis(
    List<Reason> reasons, int fitted, List<Task> stopped, Optional<Domain> domain) {
  static GangDiagnosis of(Reason... reasons) {
    return new GangDiagnosis(List.of(reasons), 0, List.of(), Optional.empty());
  }
}
