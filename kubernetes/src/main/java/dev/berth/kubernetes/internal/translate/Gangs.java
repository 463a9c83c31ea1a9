package dev.berth.kubernetes.internal.translate;

import dev.berth.gang.model.Gang;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** Joins the pods of one gang. The results do not depend on the order of the pods given. */
public final class Gangs {
  private static final Comparator<TranslatedPod> OLDEST_FIRST =
      Comparator.<TranslatedPod, Instant>comparing(
              pod -> pod.gang().submittedAt().orElse(Instant.MAX))
          // By length first, so that web-2 comes before web-10.
          .thenComparingInt(pod -> pod.name().length())
          .thenComparing(TranslatedPod::name);

  private Gangs() {}

  /**
   * Returns the gang with all these members, oldest first. It has the oldest pod's age and the
   * highest priority and minimums that any pod states, preempts unless one of them forbids it, and
   * is movable only if all say so. Each other setting comes from the oldest pod that states it.
   *
   * @param pods 1 to {@link Gang#MAX_MEMBERS} distinct pods with one gang name
   */
  public static Gang of(Collection<TranslatedPod> pods) {
    List<Gang> parts = pods.stream().sorted(OLDEST_FIRST).map(TranslatedPod::gang).toList();
    if (parts.size() == 1) {
      return parts.get(0);
    }
    Gang.Builder gang = Gang.builder(parts.get(0).name());
    Map<String, Integer> roleMinimums = new TreeMap<>();
    for (Gang part : parts) {
      gang.member(part.members().get(0));
      part.roleMinimums().forEach((role, minimum) -> roleMinimums.merge(role, minimum, Math::max));
    }
    roleMinimums.forEach(gang::roleMinimum);
    parts.stream().flatMapToInt(part -> part.minMember().stream()).max().ifPresent(gang::minMember);
    parts.stream().mapToInt(Gang::priority).max().ifPresent(gang::priority);
    first(parts, Gang::submittedAt).ifPresent(gang::submittedAt);
    first(parts, part -> Optional.of(part.queue()).filter(queue -> !queue.isEmpty()))
        .ifPresent(gang::queue);
    first(parts, Gang::tenant).ifPresent(gang::tenant);
    first(parts, Gang::pinnedCell).ifPresent(gang::pinnedCell);
    first(parts, Gang::cardType).ifPresent(gang::cardType);
    first(parts, Gang::within).ifPresent(gang::within);
    first(parts, Gang::near).ifPresent(gang::near);
    first(parts, Gang::exclusive).ifPresent(gang::exclusive);
    first(parts, part -> Optional.of(part.user()).filter(user -> !user.isEmpty()))
        .ifPresent(gang::user);
    first(parts, Gang::runtime).ifPresent(gang::runtime);
    first(parts, part -> Optional.of(part.allowedNodes()).filter(nodes -> !nodes.isEmpty()))
        .ifPresent(gang::allowedNodes);
    return gang.anyChain(parts.stream().anyMatch(Gang::anyChain))
        .movable(parts.stream().allMatch(Gang::movable))
        .preempts(parts.stream().allMatch(Gang::preempts))
        .lazyPreemption(parts.stream().anyMatch(Gang::lazyPreemption))
        .build();
  }

  /**
   * Returns the refusals, by pod name, of the youngest pending pods that a gang of {@linkplain
   * TranslatedPod#fixedSize fixed size} has no place for. Leave them out of {@link #of}.
   */
  public static Map<String, Refusal> surplus(Collection<TranslatedPod> pods) {
    Map<String, Integer> taken = new HashMap<>();
    pods.stream()
        .filter(pod -> pod.phase() == TranslatedPod.Phase.BOUND)
        .forEach(pod -> taken.merge(pod.member().role(), 1, Integer::sum));
    Map<String, Refusal> refusals = new LinkedHashMap<>();
    List<TranslatedPod> pending =
        pods.stream()
            .filter(pod -> pod.fixedSize() && pod.phase() == TranslatedPod.Phase.PENDING)
            .sorted(OLDEST_FIRST)
            .toList();
    for (TranslatedPod pod : pending) {
      String role = pod.member().role();
      int declared = pod.gang().roleMinimums().getOrDefault(role, 0);
      if (taken.merge(role, 1, Integer::sum) > declared) {
        String message =
            "%s: the affinityGroup declares %d %s pods and has them all; raise podNumber"
                .formatted(Keys.HIVED_SPEC, declared, role);
        refusals.put(pod.name(), new Refusal(Refusal.Cause.SURPLUS_MEMBER, message));
      }
    }
    return refusals;
  }

  /** Returns the latest checkpoint that any of the pods states. */
  public static Optional<Instant> lastCheckpoint(Collection<TranslatedPod> pods) {
    return pods.stream()
        .flatMap(pod -> pod.checkpointedAt().stream())
        .max(Comparator.naturalOrder());
  }

  private static <T> Optional<T> first(List<Gang> parts, Function<Gang, Optional<T>> setting) {
    return parts.stream().flatMap(part -> setting.apply(part).stream()).findFirst();
  }
}
