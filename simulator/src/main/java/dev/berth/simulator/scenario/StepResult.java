package dev.berth.simulator.scenario;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.formats.scenario.Step;
import java.util.List;

/**
 * What one step did.
 *
 * @param jobs the step's own job first, then every job that it changed
 * @param evicted the pods that lost their room
 * @param verdicts each node's verdict on the step's own job: for an ask, and for a submit that is
 *     explained
 */
public record StepResult(
    Step step, List<JobStatus> jobs, List<String> evicted, List<NodeVerdict> verdicts) {
  /** Whether the jobs show what would happen, and nothing did. */
  public boolean dryRun() {
    return step.action() instanceof Step.Ask;
  }
}
