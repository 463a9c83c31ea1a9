package dev.berth.simulator.internal.scenario;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.formats.internal.scenario.Step;
import dev.berth.gang.model.Defragmentation;
import dev.berth.queue.Demand;
import dev.berth.queue.NodeProposal;
import dev.berth.topology.Audit;
import java.util.List;
import java.util.Optional;

/**
 * What one step did, and what it was told if it asked something.
 *
 * @param warnings of limits on what no node has, the first time that each applies
 */
public record StepResult(Step step, Changes changes, Answer answer, List<String> warnings) {
  StepResult(Step step, Changes changes, Answer answer) {
    this(step, changes, answer, List.of());
  }

  /** What a step learns besides its changes. */
  public sealed interface Answer {}

  /** The step asked nothing. */
  public record None() implements Answer {}

  /**
   * For an ask, and for a submit that is explained.
   *
   * @param verdicts each node's verdict on the job's first pod
   * @param demoted the jobs that an asked one would leave running without their guarantee
   */
  public record Rated(List<NodeVerdict> verdicts, List<String> demoted) implements Answer {}

  public record Audited(Audit audit) implements Answer {}

  /** The moves that would start waiting jobs. */
  public record Advised(Defragmentation advice) implements Answer {}

  /** What new nodes would help, and with templates, which to add. */
  public record Demanded(Demand demand, Optional<NodeProposal> proposal) implements Answer {}

  /** Whether the changes show what would happen, and nothing did. */
  public boolean dryRun() {
    return step.action() instanceof Step.Ask;
  }
}
