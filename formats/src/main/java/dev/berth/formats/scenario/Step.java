package dev.berth.formats.scenario;

import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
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

  /** A job of one pod already runs. It lists one set of cards for each claim, or none. */
  public record Bind(Job job, String node, List<GpuSet> gpusByClaim) implements Action {}

  public record Submit(Job job) implements Action {}

  /** A dry run. */
  public record Ask(Job job) implements Action {}

  /** Ends the job, or else the pod, of this name. */
  public record Finish(String name) implements Action {}

  public record AddNodes(List<Node> nodes) implements Action {}

  public record RemoveNode(String node) implements Action {}

  /** A fact about a known node: its health, a card's health, or a cordon. */
  public record ChangeNode(String node, UnaryOperator<Node> change) implements Action {}

  public record SetPolicy(Policy policy) implements Action {}

  /** Rebuilds the scheduler from its placements. */
  public record Restart() implements Action {}
}
