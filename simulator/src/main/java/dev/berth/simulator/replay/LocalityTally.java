package dev.berth.simulator.replay;

import com.google.common.collect.Lists;
import dev.berth.core.model.Node;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How close together the pods of gangs were when they ended. */
final class LocalityTally {
  private final Map<String, Integer> within = new LinkedHashMap<>();
  private int gangs;

  LocalityTally(ReplayInput input) {
    within.put(Domains.NODE, 0);
    Lists.reverse(input.levels()).forEach(level -> within.put(level, 0));
  }

  /** Takes the distinct nodes of a job that has ended with several pods. */
  void record(List<Node> used) {
    gangs++;
    within.replaceAll((level, count) -> Domains.together(used, level) ? count + 1 : count);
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
