package dev.berth.kubernetes.internal.sync;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.translate.Keys;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Ownership;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.wire.Json;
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
import tools.jackson.core.JacksonException;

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
    if (members.stream().anyMatch(pod -> ownership(pod).sizedBy().isEmpty())) {
      most.clear();
      return gang;
    }
    Set<ObjectKey> owners = new HashSet<>();
    bound.forEach(pod -> owners.addAll(ownership(pod).found()));
    Map<String, Integer> now = new HashMap<>(succeeded);
    standIns.forEach(pod -> now.merge(pod.member().role(), 1, Integer::sum));
    for (PodState pod : members) {
      boolean added =
          started.filter(pod.createdAt()::isAfter).isPresent()
              && !ownership(pod).stage().late()
              && owners.containsAll(ownership(pod).found());
      if (pod.staysBound() || (pod.waits() && !added)) {
        now.merge(pod.translated.member().role(), 1, Integer::sum);
      }
    }
    if (started.isEmpty()) {
      most.clear();
      most.putAll(now);
      return gang;
    }
    raiseTo(now);
    bound.stream()
        .map(StartingSize::stored)
        .distinct()
        .map(StartingSize::parse)
        .forEach(this::raiseTo);

    Map<String, Integer> minimums = new TreeMap<>(gang.roleMinimums());
    minimums.replaceAll((role, least) -> Math.min(least, most.getOrDefault(role, 0)));
    int total = most.values().stream().reduce(0, Values::plus);
    return withMinimums(gang, Math.min(total, gang.minMember().orElse(total)), minimums);
  }

  /** Returns what a pod's binding must store, so that a restart knows of members since lost. */
  Map<String, String> annotations() {
    return most.values().stream().reduce(0, Values::plus) > 1
        ? Map.of(Keys.GANG_SIZE, Json.text(new TreeMap<>(most)))
        : Map.of();
  }

  private void raiseTo(Map<String, Integer> counts) {
    counts.forEach((role, count) -> most.merge(role, count, Math::max));
  }

  private static String stored(PodState pod) {
    Map<String, String> annotations = pod.source.getMetadata().getAnnotations();
    return annotations == null ? "{}" : annotations.getOrDefault(Keys.GANG_SIZE, "{}");
  }

  private static Map<String, Integer> parse(String text) {
    Map<String, Integer> counts = new HashMap<>();
    try {
      Json.tree(text).forEachEntry((role, count) -> counts.put(role, Math.max(0, count.asInt(0))));
    } catch (JacksonException e) {
      return Map.of(); // Somebody has edited it. The pods that exist still count.
    }
    return counts;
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
