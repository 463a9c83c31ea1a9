package dev.berth.kubernetes.internal.sync;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Ownership;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.workload.Values;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Keeps an owner from raising the minimum of a gang that runs. A gang below its minimum may be
 * evicted for anybody, so scaling up on a full cluster would cost a job the pods that it has.
 */
final class StartingSize {
  /** By role, the most members that the gang has had since it started, but for those added. */
  private final Map<String, Integer> most = new HashMap<>();

  /** Returns the gang with its minimums lowered, so that pods which were added wait as extras. */
  Gang limit(
      Gang gang,
      List<PodState> members,
      List<TranslatedPod> standIns,
      Map<String, Integer> succeeded) {
    int round = members.stream().mapToInt(pod -> ownership(pod).stage().round()).max().orElse(0);
    List<PodState> bound =
        members.stream()
            .filter(pod -> pod.staysBound() && ownership(pod).stage().round() == round)
            .toList();
    Optional<Instant> started =
        bound.stream()
            .flatMap(pod -> pod.translated.record().flatMap(PlacementRecord::startedAt).stream())
            .min(Comparator.naturalOrder());
    if (started.isEmpty() || members.stream().anyMatch(pod -> ownership(pod).sizedBy().isEmpty())) {
      most.clear();
      return gang;
    }
    Set<ObjectKey> owners = new HashSet<>();
    bound.forEach(pod -> owners.addAll(ownership(pod).found()));
    Map<String, Integer> now = new HashMap<>(succeeded);
    standIns.forEach(pod -> now.merge(pod.member().role(), 1, Integer::sum));
    for (PodState pod : members) {
      boolean added =
          pod.createdAt().isAfter(started.get())
              && !ownership(pod).stage().late()
              && owners.containsAll(ownership(pod).found());
      if (pod.staysBound() || (pod.waits() && !added)) {
        now.merge(pod.translated.member().role(), 1, Integer::sum);
      }
    }
    now.forEach((role, count) -> most.merge(role, count, Math::max));

    Map<String, Integer> minimums = new TreeMap<>(gang.roleMinimums());
    minimums.replaceAll((role, least) -> Math.min(least, most.getOrDefault(role, 0)));
    int total = most.values().stream().reduce(0, Values::plus);
    return withMinimums(gang, Math.min(total, gang.minMember().orElse(total)), minimums);
  }

  private static Gang withMinimums(Gang gang, int total, Map<String, Integer> byRole) {
    Gang.Builder limited = gang.toBuilder().minMember(total);
    byRole.forEach(limited::roleMinimum);
    return limited.build();
  }

  private static Ownership ownership(PodState pod) {
    return pod.translated.ownership();
  }
}
