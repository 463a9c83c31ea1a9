package dev.berth.gang.internal.job;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * Counts the members placed towards a request, keeping places open for the roles that need them.
 */
public final class MinMemberTracker {
  private final PlacementRequest request;
  private final IdentityHashMap<PodSet, Integer> byPodSet = new IdentityHashMap<>(4);
  private final Map<String, Integer> missingByRole;
  private int owedToRoles;
  private int placed;

  public MinMemberTracker(PlacementRequest request) {
    this.request = request;
    missingByRole = new HashMap<>(request.neededByRole());
    for (int missing : missingByRole.values()) {
      owedToRoles += missing;
    }
  }

  public int placed() {
    return placed;
  }

  public int placed(PodSet podSet) {
    return byPodSet.getOrDefault(podSet, 0);
  }

  public boolean done() {
    return placed >= request.needed();
  }

  /** Whether one more of this pod set would bring the request nearer. */
  public boolean wants(PodSet podSet) {
    return wanted(podSet) > 0;
  }

  /** How many more of this pod set would bring the request nearer. */
  public int wanted(PodSet podSet) {
    int forRole = Math.max(0, missingByRole.getOrDefault(podSet.role(), 0));
    return Math.min(
        podSet.size() - placed(podSet),
        forRole + Math.max(0, request.needed() - placed - owedToRoles));
  }

  public Task next(PodSet podSet) {
    return podSet.tasks().get(placed(podSet));
  }

  /** Counts one more of a pod set, or with -1 one fewer. */
  public void add(PodSet podSet, int change) {
    byPodSet.merge(podSet, change, Integer::sum);
    placed += change;
    Integer before = missingByRole.get(podSet.role());
    if (before != null) {
      missingByRole.put(podSet.role(), before - change);
      owedToRoles += Math.max(0, before - change) - Math.max(0, before);
    }
  }

  /** Whether the request could be met if each pod set could add at most so many members. */
  public boolean reachable(ToIntFunction<PodSet> more) {
    long total = placed;
    Map<String, Integer> missing = new HashMap<>(missingByRole);
    for (PodSet podSet : request.podSets()) {
      int added = Math.min(podSet.size() - placed(podSet), more.applyAsInt(podSet));
      total += added;
      missing.computeIfPresent(podSet.role(), (role, count) -> count - added);
    }
    return total >= request.needed() && missing.values().stream().allMatch(count -> count <= 0);
  }
}
