package dev.berth.formats.internal.scenario;

import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.queue.NodeTemplate;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * One step of a scenario.
 *
 * @param title its key and what it is about, such as {@code submit train}
 */
public record Step(Place place, String title, Action action) {
  /** What a step does. */
  public sealed interface Action {}

  /**
   * A job of one pod already runs.
   *
   * @param gpusByClaim one set of cards for each claim, or none
   * @param preemptible whether it states a priority, without which it is never evicted
   */
  public record Bind(Gang job, String node, List<GpuSet> gpusByClaim, boolean preemptible)
      implements Action {}

  public record Submit(Gang job) implements Action {}

  /** A dry run. */
  public record Ask(Gang job) implements Action {}

  /** Ends the job, or else the pod, of this name. */
  public record Finish(String name) implements Action {}

  public record AddNodes(List<Node> nodes) implements Action {}

  public record RemoveNode(String node) implements Action {}

  /** A fact about a known node: its health, a card's health, or a cordon. */
  public record ChangeNode(String node, UnaryOperator<Node> change) implements Action {}

  public record SetPolicy(PolicySpec policy) implements Action {}

  /** A pod fails, and a like one of the same name is submitted in its place. */
  public record FailPod(String pod) implements Action {}

  /** A job saves its work now. */
  public record Checkpoint(String job) implements Action {}

  /** Adds a disruption budget, or replaces the one of its name. */
  public record PutBudget(DisruptionBudget budget) implements Action {}

  public record RemoveBudget(String name) implements Action {}

  /** A window opens on some nodes after a time. */
  public record Maintain(List<String> nodes, Duration after, Duration length) implements Action {}

  public record Advance(Duration time) implements Action {}

  public record Audit() implements Action {}

  /** Asks which moves would start waiting jobs. */
  public record Defragment() implements Action {}

  /** Asks which waiting pods new nodes would help, and how many of these templates to add. */
  public record Demand(List<NodeTemplate> templates) implements Action {}

  /** Rebuilds the dispatcher from the placement records. */
  public record Restart() implements Action {}
}
