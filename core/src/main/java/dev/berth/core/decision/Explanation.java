package dev.berth.core.decision;

import java.util.List;

/**
 * A dry run with its working shown.
 *
 * @param nodes a verdict for each node that was considered, in the order of ties
 */
public record Explanation(Decision decision, List<NodeVerdict> nodes) {
  public Explanation {
    nodes = List.copyOf(nodes);
  }
}
