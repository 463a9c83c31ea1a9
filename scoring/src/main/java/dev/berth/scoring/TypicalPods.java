package dev.berth.scoring;

import dev.berth.core.model.GpuClaim;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.ToLongFunction;

/** The commonest pods of a workload, by which {@link Fgd} measures fragmentation. Immutable. */
final class TypicalPods {
  private static final int COVERED_PERCENT = 95;

  /** The published order, continued so that it is total. */
  private static final Comparator<PodDemand> BY_FIELDS =
      Comparator.comparingLong(PodDemand::cpu)
          .thenComparingLong(ofClaim(GpuClaim::share))
          .thenComparingLong(ofClaim(GpuClaim::count))
          .thenComparing(TypicalPods::models)
          .thenComparingLong(ofClaim(GpuClaim::memory));

  private record Group(long cpu, int pods) {}

  /** The groups that have one claim, and so the same use for a node's cards. */
  private record ClaimGroups(GpuClaim claim, List<Group> groups) {}

  private final List<ClaimGroups> families = new ArrayList<>();
  private final int groups;
  private final long pods;

  TypicalPods(List<PodDemand> workload) {
    Map<PodDemand, Integer> counts = new HashMap<>();
    workload.forEach(
        pod -> counts.merge(new PodDemand(pod.cpu(), 0, pod.claim()), 1, Integer::sum));
    List<Map.Entry<PodDemand, Integer>> ranked = new ArrayList<>(counts.entrySet());
    ranked.sort(
        Map.Entry.<PodDemand, Integer>comparingByValue()
            .thenComparing(Map.Entry.comparingByKey(BY_FIELDS))
            .reversed());
    Map<GpuClaim, List<Group>> byClaim = new LinkedHashMap<>();
    int taken = 0;
    long covered = 0;
    while (100 * covered < (long) COVERED_PERCENT * workload.size()) {
      Map.Entry<PodDemand, Integer> next = ranked.get(taken++);
      covered += next.getValue();
      GpuClaim claim = next.getKey().claim();
      if (claim != null) {
        Group group = new Group(next.getKey().cpu(), next.getValue());
        byClaim.computeIfAbsent(claim, unused -> new ArrayList<>()).add(group);
      }
    }
    byClaim.forEach((claim, members) -> families.add(new ClaimGroups(claim, members)));
    groups = taken;
    pods = covered;
  }

  int groups() {
    return groups;
  }

  /** How many pods the groups have. */
  long pods() {
    return pods;
  }

  /**
   * Sums, over all typical pods, the room on the node's cards that each could not use. Whole
   * numbers keep "no change" at exactly zero, where the score steps from 49 to 50.
   */
  long fragments(FreeCapacity node) {
    long sum = pods * node.totalRoom();
    for (ClaimGroups family : families) {
      long cards = node.taking(family.claim);
      if (Long.bitCount(cards) >= family.claim.count()) {
        long usable = node.room(cards);
        for (Group group : family.groups) {
          sum -= group.cpu <= node.cpu ? group.pods * usable : 0;
        }
      }
    }
    return sum;
  }

  private static ToLongFunction<PodDemand> ofClaim(ToLongFunction<GpuClaim> field) {
    return demand -> demand.claim() == null ? 0 : field.applyAsLong(demand.claim());
  }

  private static String models(PodDemand demand) {
    return demand.claim() == null ? "" : String.join("|", new TreeSet<>(demand.claim().models()));
  }
}
