package dev.berth.core.internal.fit;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Whether each need can have candidates of its own: a bipartite matching, by augmenting paths. */
final class DeviceMatching {
  private final List<DeviceNeed> needs;
  private final DeviceUse use;
  private final IntUnaryOperator keyOf;

  /** By key, the need that has it, or -1. */
  private final int[] owner;

  private final boolean[] visited;

  private DeviceMatching(List<DeviceNeed> needs, DeviceUse use, IntUnaryOperator keyOf) {
    this.needs = needs;
    this.use = use;
    this.keyOf = keyOf;
    owner = new int[use.table.size()];
    visited = new boolean[owner.length];
    Arrays.fill(owner, -1);
  }

  /** False if there are surely too few devices, or too few values for a rule that they differ. */
  static boolean exists(List<DeviceNeed> needs, DeviceUse use) {
    List<DeviceNeed> occupying = needs.stream().filter(it -> !it.request.adminAccess()).toList();
    return new DeviceMatching(occupying, use, device -> device).isComplete()
        && needs.stream()
            .flatMap(need -> need.rules.stream())
            .filter(rule -> rule.constraint.distinct())
            .distinct()
            .allMatch(
                rule ->
                    new DeviceMatching(
                            needs.stream().filter(need -> need.rules.contains(rule)).toList(),
                            use,
                            device -> rule.values[device])
                        .isComplete());
  }

  private boolean isComplete() {
    for (int need = 0; need < needs.size(); need++) {
      for (int i = 0; i < needs.get(need).missing; i++) {
        Arrays.fill(visited, false);
        if (!augment(need)) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean augment(int position) {
    DeviceNeed need = needs.get(position);
    for (int at = 0; at < need.candidates.length; at++) {
      int key = keyOf.applyAsInt(need.candidates[at]);
      if (key >= 0 && !visited[key] && owner[key] != position && need.isOpen(at, use)) {
        visited[key] = true;
        if (owner[key] < 0 || augment(owner[key])) {
          owner[key] = position;
          return true;
        }
      }
    }
    return false;
  }
}
