package dev.berth.gang.internal;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.ToIntFunction;

/** Counts the members placed towards an ask, keeping places open for the roles that need them. */
final class Progress {
  private final Ask ask;
  private final IdentityHashMap<Ask.Group, Integer> byGroup = new IdentityHashMap<>(4);
  private final Map<String, Integer> missingByRole;
  private int owedToRoles;
  private int placed;

  Progress(Ask ask) {
    this.ask = ask;
    missingByRole = new HashMap<>(ask.neededByRole);
    for (int missing : missingByRole.values()) {
      owedToRoles += missing;
    }
  }

  int placed() {
    return placed;
  }

  int placed(Ask.Group group) {
    return byGroup.getOrDefault(group, 0);
  }

  boolean done() {
    return placed >= ask.needed;
  }

  /** Whether one more of this group would bring the ask nearer. */
  boolean wants(Ask.Group group) {
    return placed(group) < group.size()
        && (missingByRole.getOrDefault(group.role(), 0) > 0 || placed + owedToRoles < ask.needed);
  }

  Seat next(Ask.Group group) {
    return group.seats().get(placed(group));
  }

  /** Counts one more of a group, or with -1 one fewer. */
  void add(Ask.Group group, int change) {
    byGroup.merge(group, change, Integer::sum);
    placed += change;
    Integer before = missingByRole.get(group.role());
    if (before != null) {
      missingByRole.put(group.role(), before - change);
      owedToRoles += Math.max(0, before - change) - Math.max(0, before);
    }
  }

  /** Whether the ask could be met if each group could add at most so many members. */
  boolean reachable(ToIntFunction<Ask.Group> more) {
    long total = placed;
    Map<String, Integer> missing = new HashMap<>(missingByRole);
    for (Ask.Group group : ask.groups) {
      int added = Math.min(group.size() - placed(group), more.applyAsInt(group));
      total += added;
      missing.computeIfPresent(group.role(), (role, count) -> count - added);
    }
    return total >= ask.needed && missing.values().stream().allMatch(count -> count <= 0);
  }
}
