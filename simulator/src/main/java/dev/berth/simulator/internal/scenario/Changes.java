package dev.berth.simulator.internal.scenario;

import dev.berth.topology.Audit;
import java.util.List;

/**
 * What a step changed, or what an ask would change.
 *
 * @param jobs the step's own job first, then every other that it changed
 * @param evicted the pods that lost their room
 * @param moved the pods that were stopped to run elsewhere
 * @param raised the audit's findings that are new or have new figures
 * @param cleared those that no longer hold
 */
public record Changes(
    List<JobStatus> jobs,
    List<String> evicted,
    List<String> moved,
    List<Audit.Finding> raised,
    List<Audit.Finding> cleared) {
  static final Changes NONE = new Changes(List.of(), List.of(), List.of(), List.of(), List.of());
}
