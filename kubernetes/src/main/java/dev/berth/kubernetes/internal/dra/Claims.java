package dev.berth.kubernetes.internal.dra;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.kubernetes.internal.api.ClaimCalls;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The cluster's ResourceClaims, and the pods that use them. */
public final class Claims {
  private static final int MAX_RESERVATIONS = 256;

  private record Use(ClaimUser user, List<ObjectKey> claims) {}

  /** A call that clears a claim's allocation, unless the claim has changed since this version. */
  public record Release(ClaimCalls claim, String version) {}

  private final Map<ObjectKey, ClaimState> states = new HashMap<>();
  private final Map<String, Use> uses = new HashMap<>();
  private final SetMultimap<String, ObjectKey> byDevice = HashMultimap.create();

  private final Turns turns = new Turns();
  private final SetMultimap<String, String> podsByGang = HashMultimap.create();
  private final Set<String> overtaken = new HashSet<>();
  private final Set<String> tooLateToJoin = new LinkedHashSet<>();
  private final Pools pools;
  private final Consumer<ObjectKey> outdated;

  Claims(Pools pools, Consumer<ObjectKey> outdated) {
    this.pools = pools;
    this.outdated = outdated;
  }

  ClaimState state(ObjectKey key) {
    ClaimState known = states.get(key);
    return known == null ? new ClaimState() : known;
  }

  private void change(ObjectKey key, Consumer<ClaimState> change) {
    ClaimState state = states.computeIfAbsent(key, unused -> new ClaimState());
    change.accept(state);
    if (state.claim == null && state.users().isEmpty()) {
      states.remove(key);
    }
    outdated.accept(key);
  }

  /** Null removes it. */
  void put(ObjectKey key, @Nullable Claim claim) {
    Claim before = state(key).claim;
    if (before != null && claim != null && (claim.isOlderThan(before) || claim.equals(before))) {
      return;
    }
    Set<String> had = before == null ? Set.of() : before.occupied();
    Set<String> has = claim == null ? Set.of() : claim.occupied();
    change(
        key,
        state -> {
          state.claim = claim;
          if (!has.equals(had)) {
            state.users().stream()
                .filter(user -> user.gang().equals(state.preemptor))
                .forEach(user -> tooLateToJoin.add(user.pod()));
            state.preemptor = null;
          }
          state.overdue &=
              before != null && claim != null && before.reservedFor().equals(claim.reservedFor());
          if (claim != null
              && !has.isEmpty()
              && !has.equals(had)
              && (state.assumption == null || !state.assumption.devices().equals(has))) {
            state.assumption = null;
            nodeOf(claim).ifPresent(overtaken::add);
          }
        });
    if (!has.equals(had)) {
      had.forEach(device -> byDevice.remove(device, key));
      has.forEach(device -> byDevice.put(device, key));
      had.forEach(device -> byDevice.get(device).forEach(outdated));
    }
  }

  private Optional<String> nodeOf(Claim claim) {
    return claim
        .node()
        .or(
            () ->
                claim.occupied().stream()
                    .sorted()
                    .flatMap(device -> pools.nodeOf(device).stream())
                    .findFirst());
  }

  /** Notes a pod that has not ended. */
  public void putUser(io.fabric8.kubernetes.api.model.Pod source, ClaimUser user) {
    Use use =
        new Use(user, ClaimRef.of(source).stream().flatMap(ref -> ref.claim().stream()).toList());
    Use before = uses.put(user.pod(), use);
    if (!use.equals(before)) {
      if (podsByGang.put(user.gang(), user.pod()) && podsByGang.get(user.gang()).size() == 2) {
        // Its first pod is no longer alone.
        outdateClaimsOf(user.gang());
      }
      turns.add(user.gang(), Objects.requireNonNullElse(source.getSpec().getPriority(), 0));
      use.claims.forEach(key -> change(key, state -> state.putUser(user.pod(), user)));
      if (before != null) {
        end(before, use.claims);
      }
    }
  }

  public void removeUser(String pod) {
    Use before = uses.remove(pod);
    if (before != null) {
      end(before, List.of());
    }
  }

  private void end(Use use, List<ObjectKey> kept) {
    use.claims.stream()
        .filter(key -> !kept.contains(key))
        .forEach(key -> change(key, state -> state.putUser(use.user.pod(), null)));
    String gang = use.user.gang();
    Use now = uses.get(use.user.pod());
    if (now == null || !now.user.gang().equals(gang)) {
      podsByGang.remove(gang, use.user.pod());
      if (!podsByGang.containsKey(gang)) {
        turns.remove(gang);
      }
    }
  }

  /** A gang that evicts keeps its turn, and its right to join the claims of its victims. */
  public void evicted(String pod, String forGang) {
    Use victim = uses.get(pod);
    if (victim != null) {
      victim.claims.forEach(key -> change(key, state -> state.evictedFor(forGang)));
    }
    if (turns.moveToFront(forGang)) {
      outdateClaimsOf(forGang);
    }
  }

  /** Whether another pod of its gang has claims too. */
  boolean hasPeers(String pod) {
    Use use = uses.get(pod);
    return use != null && podsByGang.get(use.user.gang()).size() > 1;
  }

  public boolean anyShared() {
    return states.values().stream().anyMatch(state -> state.users().size() > 1);
  }

  Optional<ClaimUser> allocator(ClaimState state) {
    return state.allocator(turns.order());
  }

  /** Says why a pod that is not bound cannot use a claim now, as a clause after its name. */
  Optional<String> whyUnusable(ObjectKey key, Claim claim, String uid) {
    ClaimState state = state(key);
    if (claim.deleted()) {
      return Optional.of("is being deleted");
    }
    if ((state.isDraining() && !state.drainsFor(uid)) || claim.version().equals(state.releasing)) {
      return Optional.of("is being released");
    }
    if (claim.reservedFor().size() >= MAX_RESERVATIONS && !claim.reservedFor().contains(uid)) {
      return Optional.of("is reserved for " + MAX_RESERVATIONS + " pods, which is the most");
    }
    return conflict(key, claim.occupied());
  }

  /** Nothing in the API server keeps two claims from naming one device. */
  Optional<String> conflict(ObjectKey key, Set<String> devices) {
    return devices.stream()
        .sorted()
        .filter(device -> byDevice.get(device).stream().anyMatch(other -> !other.equals(key)))
        .findFirst()
        .map(device -> "has device " + Fields.quoted(device) + ", which another claim has too");
  }

  void assume(ObjectKey key, ClaimState.Assumption assumption) {
    change(key, state -> state.assumption = assumption);
  }

  /** Returns the pod whose plan is being written to a claim. */
  public Optional<String> assumedFor(ObjectKey key) {
    return Optional.ofNullable(state(key).assumption).map(ClaimState.Assumption::pod);
  }

  public void forgetAssumption(ObjectKey key) {
    change(key, state -> state.assumption = null);
  }

  /** Returns the nodes on which somebody else has allocated devices since the last call. */
  public List<String> takeOvertaken() {
    List<String> nodes = List.copyOf(overtaken);
    overtaken.clear();
    return nodes;
  }

  /** Returns the preemptors whose victims' claim was cleared since the last call. */
  public List<String> takeTooLateToJoin() {
    List<String> pods = List.copyOf(tooLateToJoin);
    tooLateToJoin.clear();
    return pods;
  }

  public Optional<Placeholder> placeholder(ObjectKey key) {
    ClaimState state = state(key);
    Claim claim = state.claim;
    if (claim == null || !state.holder().isEmpty()) {
      return Optional.empty();
    }
    List<AllocatedDevice> devices = claim.allocated("claim", false);
    return devices.isEmpty()
        ? Optional.empty()
        : nodeOf(claim).map(node -> new Placeholder(key, node, devices, state.isDraining()));
  }

  public List<Placeholder> placeholders() {
    return states.keySet().stream()
        .flatMap(key -> placeholder(key).stream())
        .sorted(Comparator.comparing(Placeholder::name))
        .toList();
  }

  /** An allocation that names no node is found through its devices, whose slice may come later. */
  void deviceListed(String device) {
    byDevice.get(device).forEach(outdated);
  }

  /** Whether it is in a state that must not last, and so needs a {@link #review}. */
  public boolean isUnsettled(ObjectKey key) {
    ClaimState state = state(key);
    return state.isStranded() || state.isContested() || isAbandoned(key);
  }

  /** Whether its pods have gone, and its allocation has yet to be cleared. */
  public boolean isAbandoned(ObjectKey key) {
    return state(key).isDraining() && state(key).holder().isEmpty();
  }

  /** Stops expecting an abandoned claim's devices back. */
  public void markOverdue(ObjectKey key) {
    change(key, state -> state.overdue = true);
  }

  /**
   * Lets another gang allocate a claim if the first finds no room. Returns the release of one that
   * is allocated to pods which find none.
   */
  public Optional<Release> review(ObjectKey key, Predicate<String> hasRoom) {
    ClaimState state = state(key);
    Claim claim = state.claim;
    if (state.isContested()) {
      allocator(state)
          .filter(user -> !hasRoom.test(user.pod()))
          .ifPresent(user -> passOver(user.gang()));
    } else if (claim != null
        && state.isStranded()
        && state.users().stream().map(ClaimUser::pod).noneMatch(hasRoom)) {
      change(key, same -> same.releasing = claim.version());
      return Optional.of(new Release(claim.calls(), claim.version()));
    }
    return Optional.empty();
  }

  private void passOver(String gang) {
    turns.moveToBack(gang);
    outdateClaimsOf(gang);
  }

  private void outdateClaimsOf(String gang) {
    podsByGang.get(gang).stream()
        .map(uses::get)
        .filter(Objects::nonNull)
        .forEach(use -> use.claims.forEach(outdated));
  }
}
