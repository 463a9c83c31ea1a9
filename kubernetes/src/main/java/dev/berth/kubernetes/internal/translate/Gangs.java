package dev.berth.kubernetes.internal.translate;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.kubernetes.internal.workload.Values;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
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
    Map<String, Member> firstOfGroup = new HashMap<>();
    for (Gang part : parts) {
      Member member = part.members().get(0);
      // One that waits has been refused, but one that is bound must be booked.
      gang.member(suitsGroup(member, firstOfGroup) ? member : member.withGroup(""));
    }
    minimums(pods, gang);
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

  private static boolean suitsGroup(Member member, Map<String, Member> firstOfGroup) {
    Member first =
        member.group().isEmpty()
            ? member
            : firstOfGroup.computeIfAbsent(member.group(), unused -> member);
    return first.within().equals(member.within())
        && first.near().equals(member.near())
        && first.segments().equals(member.segments());
  }

  /** A minimum that some pod states wins. Otherwise each owner adds the size that it gives. */
  private static void minimums(Collection<TranslatedPod> pods, Gang.Builder gang) {
    OptionalInt stated =
        pods.stream()
            .filter(pod -> pod.ownership().sizedBy().isEmpty())
            .flatMapToInt(pod -> pod.gang().minMember().stream())
            .max();
    Map<String, Integer> roleMinimums = new TreeMap<>();
    Map<String, Integer> sizes = new HashMap<>();
    long others = 0;
    for (TranslatedPod pod : pods) {
      String owner = pod.ownership().sizedBy();
      if (owner.isEmpty() || stated.isEmpty()) {
        pod.gang()
            .roleMinimums()
            .forEach((role, least) -> roleMinimums.merge(role, least, Math::max));
      }
      if (!owner.isEmpty()) {
        sizes.merge(owner, pod.gang().minMember().orElse(0), Math::max);
      } else if (pod.phase() != TranslatedPod.Phase.TERMINATING) {
        others++;
      }
    }
    roleMinimums.forEach(gang::roleMinimum);
    stated.ifPresent(gang::minMember);
    if (stated.isEmpty() && !sizes.isEmpty()) {
      long sum = others + sizes.values().stream().mapToLong(Integer::longValue).sum();
      gang.minMember((int) Math.min(sum, Gang.MAX_MEMBERS));
    }
  }

  /**
   * Returns, by role, how many of a gang have succeeded, from its live pods and its succeeded ones.
   */
  public static Map<String, Integer> successes(
      Gang gang, Collection<TranslatedPod> live, Collection<TranslatedPod> succeeded) {
    int round = live.stream().mapToInt(pod -> pod.ownership().stage().round()).min().orElse(0);
    Set<String> owners = new HashSet<>();
    Set<ObjectKey> objects = new HashSet<>();
    for (TranslatedPod pod : live) {
      owners.add(pod.ownership().sizedBy());
      objects.addAll(pod.ownership().found());
    }
    boolean byOwners = !owners.contains("");
    List<TranslatedPod> counted =
        succeeded.stream()
            .filter(pod -> pod.ownership().stage().round() >= round)
            .filter(pod -> !byOwners || objects.containsAll(pod.ownership().found()))
            .toList();
    // Where no owner tells runs apart, enough successes for the minimum are an earlier one's.
    boolean thisRun =
        (byOwners && !objects.isEmpty()) || gang.minMember().orElse(0) > counted.size();
    // A Job also knows of successes whose pods have gone, as an evicted one has.
    Map<String, Integer> byJob = new HashMap<>();
    Map<String, String> roles = new HashMap<>();
    for (TranslatedPod pod : live) {
      pod.ownership()
          .job()
          .filter(job -> job.succeeded() > 0)
          .ifPresent(
              job -> {
                byJob.merge(job.name(), job.succeeded(), Math::max);
                roles.put(job.name(), pod.member().role());
              });
    }
    Map<String, Integer> byRole = new HashMap<>();
    Map<String, Integer> shown = new HashMap<>();
    for (TranslatedPod pod : thisRun ? counted : List.<TranslatedPod>of()) {
      String job = pod.ownership().job().map(Ownership.JobProgress::name).orElse("");
      if (byJob.containsKey(job)) {
        shown.merge(job, 1, Integer::sum);
      } else {
        byRole.merge(pod.member().role(), 1, Integer::sum);
      }
    }
    for (TranslatedPod pod : live) {
      pod.ownership().succeeded().forEach((role, count) -> byRole.merge(role, count, Math::max));
    }
    shown.forEach((job, count) -> byJob.merge(job, count, Math::max));
    roles.forEach((job, role) -> byRole.merge(role, byJob.getOrDefault(job, 0), Values::plus));
    return byRole;
  }

  /**
   * Returns the refusals, by pod name, of the pending pods that their gang has no place for. Leave
   * them out of {@link #of}.
   */
  public static Map<String, Refusal> misfits(Collection<TranslatedPod> pods) {
    Map<String, Refusal> refusals = surplus(pods);
    Map<String, Member> firstOfGroup = new HashMap<>();
    List<TranslatedPod> grouped =
        pods.stream().filter(pod -> !pod.member().group().isEmpty()).sorted(OLDEST_FIRST).toList();
    for (TranslatedPod pod : grouped) {
      if (!suitsGroup(pod.member(), firstOfGroup) && pod.phase() == TranslatedPod.Phase.PENDING) {
        String message =
            "group %s: an older pod of it has another level or other segments; state the same on all"
                .formatted(Fields.quoted(pod.member().group()));
        refusals.put(pod.name(), new Refusal(Refusal.Cause.BAD_ANNOTATION, message));
      }
    }
    return refusals;
  }

  /** The youngest pods beyond a {@linkplain TranslatedPod#fixedSize fixed size}. */
  static Map<String, Refusal> surplus(Collection<TranslatedPod> pods) {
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
