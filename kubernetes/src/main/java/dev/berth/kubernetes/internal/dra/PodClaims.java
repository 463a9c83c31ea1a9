package dev.berth.kubernetes.internal.dra;

import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.VolumeAffinity;
import dev.berth.kubernetes.internal.translate.ClaimRules;
import dev.berth.kubernetes.internal.translate.Fields;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Translates one pod's ResourceClaims. */
final class PodClaims {
  /** Before a named claim's name, in a label by which its other pods find the one that has it. */
  private static final String HOLDS = "holds resource claim ";

  /** Likewise for the one that is charged for it. The value is its queue. */
  private static final String PAYS = "pays for resource claim ";

  private static final int MAX_REASON = 300;

  private final DynamicResources resources;
  private final Claims claims;
  private final io.fabric8.kubernetes.api.model.Pod source;
  private final Pod.Builder pod;

  /** The pod before its claims. */
  private final Pod plain;

  private final ClaimRules.Complaints complaints;
  private final boolean bound;
  private final List<AllocatedDevice> held = new ArrayList<>();
  private final Map<String, String> sharers = new HashMap<>();
  private boolean evictable = true;

  PodClaims(
      DynamicResources resources,
      io.fabric8.kubernetes.api.model.Pod source,
      Pod.Builder pod,
      ClaimRules.Complaints complaints) {
    this.resources = resources;
    this.claims = resources.claims();
    this.source = source;
    this.pod = pod;
    this.complaints = complaints;
    plain = pod.build();
    bound = !nullToEmpty(source.getSpec().getNodeName()).isBlank();
  }

  ClaimRules.Holding translate() {
    for (ClaimRef ref : ClaimRef.of(source)) {
      try {
        if (ref.claim().isPresent()) {
          use(ref, ref.claim().get());
        } else if (!bound) {
          awaitClaim(ref);
        }
      } catch (IllegalArgumentException e) {
        complaints.add(Refusal.Cause.BAD_SPEC, placeOf(ref), String.valueOf(e.getMessage()));
      }
    }
    return new ClaimRules.Holding(List.copyOf(held), evictable, Map.copyOf(sharers));
  }

  private static String placeOf(ClaimRef ref) {
    return "resource claim " + Fields.quoted(ref.name());
  }

  private void awaitClaim(ClaimRef ref) {
    ObjectKey key =
        ref.template()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "names nothing; give resourceClaimName or resourceClaimTemplateName"));
    JsonNode template = resources.get(key).orElse(null);
    if (template == null) {
      unavailable(ref, resources.missing(key));
    } else if (source.getMetadata().getCreationTimestamp() == null) {
      // A manifest's pod or a stand-in does not exist, and neither will its claim until it does.
      ask(ref, template.at("/spec/spec/devices"));
    } else {
      unavailable(
          ref, "the pod's claim has yet to be made from template " + Fields.quoted(key.name()));
    }
  }

  private void use(ClaimRef ref, ObjectKey key) {
    resources.note(key);
    ClaimState state = claims.state(key);
    Claim claim = state.claim;
    boolean holds = state.holder().equals(plain.name());
    if (holds) {
      share(key, state.users().stream());
    }
    if (bound) {
      if (claim != null && claim.isAllocated() && holds) {
        hold(ref, claim);
        evictable &= claim.isFreedAfterUse();
      } else if (claim != null && claim.isAllocated()) {
        charge(ref, key, state, claim);
      }
      return;
    }
    Optional<String> unusable =
        claim == null
            ? Optional.of(resources.missing(key))
            : claims
                .whyUnusable(key, claim, nullToEmpty(source.getMetadata().getUid()))
                .map(why -> describe(key) + " " + why);
    if (claim == null || unusable.isPresent()) {
      unavailable(ref, unusable.orElseThrow());
    } else if (claim.isAllocated() && !holds) {
      if (!claim.reach().equals(List.of(Selector.any()))) {
        pod.volumeAffinity(VolumeAffinity.of(claim.reach()));
      }
      keepHolder(key, state, claim);
      charge(ref, key, state, claim);
    } else {
      allocate(ref, key, state, claim);
    }
  }

  /**
   * The devices of a claim that a gang joins never come free for it. So a gang that wants further
   * devices must not evict the pod that has them.
   */
  private void keepHolder(ObjectKey key, ClaimState state, Claim claim) {
    boolean mayWantMore =
        ClaimRef.of(source).size() > 1
            || !plain.gpuClaims().isEmpty()
            || claims.hasPeers(plain.name());
    boolean heldByAnotherGang =
        state
            .user(state.holder())
            .filter(it -> it.stays() && !it.evicted())
            .filter(
                it ->
                    state.user(plain.name()).filter(own -> own.gang().equals(it.gang())).isEmpty())
            .isPresent();
    if (mayWantMore && heldByAnotherGang && claim.node().isPresent()) {
      besideHolder(key);
    }
  }

  private void besideHolder(ObjectKey key) {
    pod.podAffinity(PodAffinity.beside(Selector.of(HOLDS + key.name(), ""), Node.HOSTNAME));
  }

  /**
   * Has one pod of each queue charged for an allocation, and the rest of its gang wait for that
   * one.
   */
  private void charge(ClaimRef ref, ObjectKey key, ClaimState state, Claim claim) {
    SharedCards cards = SharedCards.of(claim, resources.pools()).orElse(null);
    ClaimUser own = state.user(plain.name()).orElse(null);
    if (cards == null || plain.kind().permanent()) {
      return;
    }
    if (own == null) {
      // A pod is noted only after its first translation, and a stand-in never is.
      if (state.users().isEmpty() && !bound) {
        pod.deviceClaim(cards.claim(ref));
      }
      return;
    }
    ClaimUser payer = state.payerFor(own).orElse(null);
    String queue = own.queue().orElse("");
    if (own.equals(payer)) {
      pod.deviceClaim(cards.claim(ref)).label(PAYS + key.name(), queue);
      held.addAll(bound ? cards.allocated(ref) : List.of());
      if (bound) {
        share(key, state.users().stream().filter(it -> it.queue().equals(own.queue())));
      }
    } else if (payer != null && !state.isSettled(payer)) {
      pod.podAffinity(PodAffinity.beside(Selector.of(PAYS + key.name(), queue), Node.HOSTNAME));
    }
  }

  /** Evicting the pod frees nothing while one of these runs. */
  private void share(ObjectKey key, Stream<ClaimUser> users) {
    users
        .filter(it -> !it.pod().equals(plain.name()))
        .forEach(it -> sharers.putIfAbsent(it.pod(), describe(key)));
  }

  private static String describe(ObjectKey claim) {
    return "ResourceClaim " + Fields.quoted(claim.name());
  }

  private void allocate(ClaimRef ref, ObjectKey key, ClaimState state, Claim claim) {
    ClaimUser first = claims.allocator(state).orElse(null);
    if (first == null || first.pod().equals(plain.name())) {
      ask(ref, claim.devices());
      label(ref);
    } else if (state.user(plain.name()).filter(own -> !own.gang().equals(first.gang())).isEmpty()) {
      besideHolder(key);
    } else {
      unavailable(
          ref,
          "%s is not allocated yet, and it is the turn of %s to ask for its devices"
              .formatted(describe(key), Names.withoutUid(first.pod())));
    }
  }

  private void label(ClaimRef ref) {
    if (ref.template().isEmpty()) {
      pod.label(HOLDS + ref.claim().orElseThrow().name(), "");
    }
  }

  private void ask(ClaimRef ref, JsonNode devices) {
    if (plain.kind().permanent()) {
      return;
    }
    ClaimRequests requests = new ClaimRequests(resources, this::mayUse);
    DeviceClaim claim = requests.translate(ref.name(), devices);
    requests
        .unsupported()
        .ifPresent(
            what ->
                complaints.add(
                    Refusal.Cause.UNSUPPORTED,
                    placeOf(ref),
                    "asks for "
                        + what
                        + ", which Berth does not support; use the default scheduler"));
    requests
        .whyUnavailable()
        .ifPresentOrElse(why -> unavailable(ref, why), () -> pod.deviceClaim(claim));
  }

  private boolean mayUse(String name) {
    return resources
        .node(name)
        .filter(node -> Selector.of(plain.nodeSelector()).matches(node.labels()))
        .filter(
            node ->
                plain.nodeAffinity().isEmpty()
                    || plain.nodeAffinity().stream().anyMatch(term -> term.matches(node)))
        .isPresent();
  }

  /** The devices are a fact, even if the requests that got them can no longer be read. */
  private void hold(ClaimRef ref, Claim claim) {
    boolean asked = false;
    if (!plain.kind().permanent()) {
      try {
        ClaimRequests requests = new ClaimRequests(resources, node -> false);
        DeviceClaim stated = requests.translate(ref.name(), claim.devices());
        if (requests.whyUnavailable().isEmpty() && requests.unsupported().isEmpty()) {
          pod.deviceClaim(stated);
          asked = true;
        }
      } catch (IllegalArgumentException e) {
        complaints.add(Refusal.Cause.BAD_SPEC, placeOf(ref), String.valueOf(e.getMessage()));
      }
    }
    held.addAll(claim.allocated(ref.name(), asked));
    label(ref);
  }

  private void unavailable(ClaimRef ref, String why) {
    pod.deviceClaim(
        DeviceClaim.unavailable(
            ref.name(),
            CharMatcher.javaIsoControl().replaceFrom(Ascii.truncate(why, MAX_REASON, "..."), ' ')));
  }
}
