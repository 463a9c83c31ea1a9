package dev.berth.simulator.replay;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.berth.core.model.Node;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** How close together the pods of gangs were when they ended. */
final class LocalityTally {
  private static final String NODE = "node";

  private final Map<String, Node> nodes;
  private final Map<String, Integer> within = new LinkedHashMap<>();
  private int gangs;

  LocalityTally(ReplayInput input) {
    nodes = Maps.uniqueIndex(input.nodes(), Node::name);
    within.put(NODE, 0);
    Lists.reverse(input.levels()).forEach(level -> within.put(level, 0));
  }

  void record(JobRun job) {
    if (job.placements().size() < 2) {
      return;
    }
    gangs++;
    List<Node> used =
        job.placements().stream()
            .map(placement -> placement.node())
            .distinct()
            .map(name -> Objects.requireNonNull(nodes.get(name)))
            .toList();
    within.replaceAll((level, count) -> together(used, level) ? count + 1 : count);
  }

  private static boolean together(List<Node> used, String level) {
    String domain = level.equals(NODE) ? null : used.get(0).labels().get(level);
    return used.size() == 1
        || (domain != null && used.stream().allMatch(n -> domain.equals(n.labels().get(level))));
  }

  /** Percent of the gangs by level, the narrowest first. Empty if there were no gangs. */
  Map<String, Double> shares() {
    Map<String, Double> shares = new LinkedHashMap<>();
    if (gangs > 0) {
      within.forEach((level, count) -> shares.put(level, 100.0 * count / gangs));
    }
    return Collections.unmodifiableMap(shares);
  }
}
