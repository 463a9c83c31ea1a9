package dev.berth.simulator.replay;

import dev.berth.core.model.Node;
import java.util.List;

/** Says whether nodes share a domain. */
final class Domains {
  /** The level at which each node is a domain of its own. */
  static final String NODE = "node";

  private Domains() {}

  /** Takes distinct nodes. One without the level's label shares a domain with no other. */
  static boolean together(List<Node> used, String level) {
    if (used.size() < 2) {
      return true;
    }
    String domain = level.equals(NODE) ? null : used.get(0).labels().get(level);
    return domain != null && used.stream().allMatch(n -> domain.equals(n.labels().get(level)));
  }
}
