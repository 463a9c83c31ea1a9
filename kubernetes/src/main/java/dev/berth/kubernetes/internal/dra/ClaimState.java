package dev.berth.kubernetes.internal.dra;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A claim's name: the claim if it exists, and the pods that use it. However many those are, one pod
 * asks for its devices and one holds them.
 */
final class ClaimState {
  /** A plan's devices, from just before they are written until the watch shows its pod bound. */
  record Assumption(String pod, Set<String> devices) {}

  @Nullable Claim claim;
  @Nullable Assumption assumption;

  /** The version of the claim that we have asked to be cleared. */
  @Nullable String releasing;

  /** Whether its pods went so long ago that its devices are no longer expected back. */
  boolean overdue;

  /** The gang for which its pods are being evicted, or empty text if there are several. */
  @Nullable String preemptor;

  private final Map<String, ClaimUser> users = new LinkedHashMap<>();
  private String holder = "";

  Collection<ClaimUser> users() {
    return users.values();
  }

  Optional<ClaimUser> user(String pod) {
    return Optional.ofNullable(users.get(pod));
  }

  /** Null removes it. */
  void putUser(String pod, @Nullable ClaimUser user) {
    users.compute(pod, (unused, before) -> user);
    if (user != null && user.isBound() && user.stays() && !user.evicted()) {
      preemptor = null;
    }
    if (assumption != null && assumption.pod.equals(pod) && (user == null || user.isBound())) {
      assumption = null;
      holder = pod;
    }
    holder =
        users.values().stream()
            .filter(ClaimUser::isBound)
            .min(
                Comparator.comparing((ClaimUser it) -> !it.stays())
                    .thenComparing(it -> !it.pod().equals(holder)))
            .map(ClaimUser::pod)
            .orElse("");
  }

  void evictedFor(String gang) {
    preemptor = preemptor == null || preemptor.equals(gang) ? gang : "";
  }

  /** Whether its pods leave only for this one's gang, so that nobody else counts on its devices. */
  boolean drainsFor(String uid) {
    return preemptor != null
        && users.values().stream()
            .anyMatch(it -> it.uid().equals(uid) && it.gang().equals(preemptor));
  }

  boolean isAllocated() {
    return claim != null && claim.isAllocated();
  }

  /** The pod under which its allocation is booked, or empty text. */
  String holder() {
    return assumption == null ? holder : assumption.pod;
  }

  /** The pod that asks for its devices while it is not allocated. */
  Optional<ClaimUser> allocator(Comparator<String> turns) {
    return assumption != null
        ? user(assumption.pod)
        : users.values().stream()
            .filter(ClaimUser::placeable)
            .min(Comparator.comparing(ClaimUser::gang, turns));
  }

  /**
   * The pod that is charged for its allocation in this pod's queue: the holder, or else one that is
   * bound, or else the first of this pod's gang. Any of them may come to hold it, so one that is
   * terminating is charged too, unless another is.
   */
  Optional<ClaimUser> payerFor(ClaimUser own) {
    return users.values().stream()
        .filter(it -> it.queue().isPresent() && it.queue().equals(own.queue()))
        .filter(
            it ->
                own.stays()
                    ? it.stays()
                        && (isSettled(it) || (it.placeable() && it.gang().equals(own.gang())))
                    : isSettled(it))
        .min(
            Comparator.comparing((ClaimUser it) -> !it.pod().equals(holder()))
                .thenComparing(it -> !it.isBound())
                .thenComparing(it -> !it.stays()));
  }

  /** Whether a pod is bound, or is about to be as its holder. */
  boolean isSettled(ClaimUser user) {
    return user.isBound() || user.pod().equals(holder());
  }

  /** Whether all that it is reserved for are leaving or gone, so that it is about to be cleared. */
  boolean isDraining() {
    Claim known = claim;
    return known != null
        && known.isAllocated()
        && known.isFreedAfterUse()
        && !overdue
        && (assumption == null || users.containsKey(assumption.pod))
        && !known.reservedFor().isEmpty()
        && users.values().stream()
            .filter(it -> it.stays() && !it.evicted())
            .noneMatch(it -> isSettled(it) || known.reservedFor().contains(it.uid()));
  }

  /** Whether it is allocated for none but pods that wait for Berth. */
  boolean isStranded() {
    return claim != null
        && claim.isAllocated()
        && claim.finalized()
        && holder().isEmpty()
        && users.values().stream().anyMatch(ClaimUser::placeable)
        && claim.reservedFor().stream()
            .allMatch(
                uid ->
                    users.values().stream().anyMatch(it -> it.placeable() && it.uid().equals(uid)));
  }

  /** Whether several gangs wait for it to be allocated. */
  boolean isContested() {
    return claim != null
        && !claim.isAllocated()
        && users.values().stream()
                .filter(ClaimUser::placeable)
                .map(ClaimUser::gang)
                .distinct()
                .count()
            > 1;
  }
}
