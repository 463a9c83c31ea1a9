package dev.berth.kubernetes.internal.sync;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.kubernetes.internal.dra.ClaimUser;
import dev.berth.kubernetes.internal.dra.ClaimWrites;
import dev.berth.kubernetes.internal.dra.Claims;
import dev.berth.kubernetes.internal.dra.DynamicResources;
import dev.berth.kubernetes.internal.dra.Placeholder;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** Keeps each allocated ResourceClaim booked once: under a pod, or else under a placeholder. */
public final class ClaimSync {
  /** How long a claim may be allocated for, or left to, a pod that finds no room. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** How long the controller may take to clear a claim whose pods have gone. */
  private static final Duration CLEARING = Duration.ofMinutes(1);

  private final SessionState state;
  private final DynamicResources resources;
  private final Claims claims;
  private final Map<ObjectKey, Placeholder> booked = new HashMap<>();
  private final Set<ObjectKey> assumed = new HashSet<>();
  private final Set<PodState> evicted = new LinkedHashSet<>();
  private final Set<ObjectKey> underReview = new HashSet<>();
  private final Map<ObjectKey, Instant> abandonedAt = new HashMap<>();
  private final Set<Claims.Release> releases = new LinkedHashSet<>();
  private Consumer<Node> putNode = node -> {};

  ClaimSync(SessionState state, DynamicResources resources) {
    this.state = state;
    this.resources = resources;
    claims = resources.claims();
  }

  /** Names what takes a node whose slices have changed. */
  void onNodeChange(Consumer<Node> handler) {
    putNode = handler;
  }

  /** Takes a change to a pod, or the decision to evict it. */
  public void podChanged(PodState pod) {
    if (state.settings.stateless() || !DynamicResources.hasClaims(pod.source)) {
      return;
    }
    TranslatedPod.Phase phase = pod.translated.phase();
    if (phase != TranslatedPod.Phase.PENDING && !phase.holdsRoom()) {
      podEnded(pod);
      return;
    }
    boolean placeable =
        phase == TranslatedPod.Phase.PENDING
            && state.isOurs(pod)
            && !pod.translated.pod().kind().permanent()
            && pod.gates().stream().allMatch(PodState.GATE::equals);
    ClaimUser user =
        ClaimUser.of(pod.translated, pod.calls.uid(), pod.translated.gang().name(), placeable);
    if (isEvicted(pod)) {
      evicted.add(pod);
      user = user.asEvicted();
    }
    claims.putUser(pod.source, user);
  }

  /** Takes the decision to evict a pod for a gang. */
  public void evicted(PodState pod, String forGang) {
    podChanged(pod);
    if (pod.committed()) {
      claims.evicted(pod.key, forGang);
    }
  }

  private boolean isEvicted(PodState pod) {
    return pod.committed()
        && state
            .dispatcher
            .placement(pod.key)
            .filter(held -> held.state() == Placement.State.TERMINATING)
            .isPresent();
  }

  void podEnded(PodState pod) {
    evicted.remove(pod);
    claims.removeUser(pod.key);
  }

  /** A claim outlives its node, and its devices are taken if that registers again. */
  void nodeRemoved(String node) {
    resources.forgetNode(node);
    booked.values().stream()
        .filter(it -> it.node().equals(node))
        .forEach(it -> it.bookIn(state.dispatcher));
  }

  /** Has the pods translated again that a change concerns, and updates nodes and placeholders. */
  void flush(PodEventHandler pods) {
    // An eviction may have been refused or called off.
    for (PodState pod : evicted.stream().filter(it -> !isEvicted(it)).toList()) {
      evicted.remove(pod);
      podChanged(pod);
    }
    assumed.removeIf(this::endsAssumption);
    if (!resources.hasOutdated()) {
      return;
    }
    resources
        .takeOutdatedNodes()
        .forEach(node -> state.contain("updating node " + node.name(), () -> putNode.accept(node)));
    Set<ObjectKey> changed = new LinkedHashSet<>();
    for (Set<ObjectKey> keys = resources.takeOutdatedReads();
        !keys.isEmpty();
        keys = resources.takeOutdatedReads()) {
      changed.addAll(keys);
      pods.rereadReadersOf(keys);
    }
    resources.retain(key -> !pods.readersOf(key).isEmpty() || state.standIns.haveRead(key));
    state.overtaken.addAll(claims.takeOvertaken());
    // Their plans count on an allocation that they must now make themselves.
    claims.takeTooLateToJoin().stream()
        .flatMap(name -> state.pod(name).stream())
        .filter(pod -> !pod.committed() && state.plan(pod).isPresent())
        .forEach(pods::resubmit);

    if (!state.settings.stateless()) {
      changed.stream()
          .filter(key -> key.kind() == Kind.RESOURCE_CLAIM)
          .forEach(key -> state.contain("booking ResourceClaim " + key.name(), () -> settle(key)));
    }
  }

  private boolean endsAssumption(ObjectKey key) {
    Optional<String> pod = claims.assumedFor(key);
    if (pod.flatMap(state::pod)
        .filter(it -> it.committed() || state.plan(it).isPresent())
        .isPresent()) {
      return false;
    }
    claims.forgetAssumption(key);
    return true;
  }

  private void settle(ObjectKey key) {
    Placeholder next = claims.placeholder(key).orElse(null);
    Placeholder before = next == null ? booked.remove(key) : booked.put(key, next);
    if (!Objects.equals(before, next)) {
      if (before != null) {
        state.dispatcher.gone(before.name());
      }
      if (next != null) {
        next.bookIn(state.dispatcher);
      }
      state.markChanged();
    }
    abandonedAt.compute(
        key,
        (unused, since) -> !claims.isAbandoned(key) ? null : since == null ? state.now() : since);
    if (claims.isUnsettled(key) && underReview.add(key)) {
      state.tasks().after(PATIENCE, () -> review(key));
    }
  }

  private void review(ObjectKey key) {
    underReview.remove(key);
    if (claims.isAbandoned(key)
        && abandonedAt.containsKey(key)
        && !state.isWithin(CLEARING, abandonedAt.get(key))) {
      claims.markOverdue(key);
    }
    claims.review(key, this::hasRoom).ifPresent(releases::add);
    settle(key);
  }

  private boolean hasRoom(String pod) {
    return state.dispatcher.placement(pod).isPresent()
        || state.pod(pod).filter(PodState::committed).isPresent();
  }

  /** Returns the claims to clear, which are allocated for pods that cannot start. */
  public List<Claims.Release> takeReleases() {
    return SessionState.drain(releases);
  }

  /** Returns what must be written before a pod that has a plan is bound. */
  public ClaimWrites beginWrites(PodState pod) {
    ClaimWrites writes = ClaimWrites.begin(resources, planOf(pod.key).orElseThrow(), this::planOf);
    writes.writes().forEach(write -> assumed.add(write.key()));
    return writes;
  }

  private Optional<ClaimWrites.Plan> planOf(String key) {
    return state
        .pod(key)
        .flatMap(pod -> state.plan(pod).map(plan -> new ClaimWrites.Plan(pod.source, plan)));
  }

  /** Takes a claim as the API server has just answered with it. */
  public void answered(ObjectKey key, JsonNode claim) {
    resources.putAnswer(key, claim);
  }
}
