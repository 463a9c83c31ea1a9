package dev.berth.kubernetes.internal.sync;

import com.google.common.math.LongMath;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeView;
import dev.berth.gang.model.Attempt;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Follows each pod from its plan to its binding, and gives up the plans that fail. */
public final class AssumedPods {
  /** How far kube-scheduler's cache may be behind ours. */
  private static final Duration LAG = Duration.ofSeconds(2);

  private static final Duration LOOK_AGAIN = Duration.ofMillis(200);

  /** The API server gives up on a request after a minute; until then a binding may still land. */
  private static final Duration DOUBT = Duration.ofSeconds(65);

  private final SessionState state;

  public AssumedPods(SessionState state) {
    this.state = state;
  }

  public void assume(PodState pod) {
    pod.plannedAt = state.now();
    pod.parked = false;
    pod.restsUntil = null;
    state.recheck(pod);
  }

  /** Gives up plans that kube-scheduler has not bound in time, unless a binding may yet land. */
  public void timedOut(List<Attempt> attempts, boolean bindingIsQueued) {
    boolean keep =
        bindingIsQueued
            || attempts.stream()
                .flatMap(attempt -> state.pod(attempt.pod().name()).stream())
                .anyMatch(PodState::committed);
    for (Attempt attempt : attempts) {
      if (keep) {
        state.dispatcher.evictionRefused(attempt.id());
      } else {
        state.pod(attempt.pod().name()).ifPresent(pod -> park(pod, attempt.node()));
      }
    }
    state.gang(attempts.get(0).gang()).ifPresent(this::releaseIfUncommitted);
    state.markChanged();
  }

  private void park(PodState pod, String node) {
    state.metrics.planGivenUp("expired");
    startFailed(pod, Duration.ZERO);
    pod.parked = true;
    pod.whySetAside =
        "was planned for node %s, but kube-scheduler did not bind it within %d s; see its own events"
            .formatted(node, state.settings.planTimeout().toSeconds());
    state.reconciled.add(pod.gang());
  }

  /** Ends a gang's back-off, if that has not run out. */
  public void unpark(GangState gang) {
    if (gang.members.stream().anyMatch(pod -> pod.parked && pod.isParked())) {
      gang.members.forEach(pod -> pod.parked = false);
      state.dispatcher.resume(gang.name);
      state.markChanged();
    }
  }

  /**
   * Deals with a planned node that kube-scheduler did not offer.
   *
   * @return whether the plan was given up
   */
  public boolean notOffered(PodState pod, String node, List<String> offered) {
    boolean mayBeLag =
        (state.isWithin(LAG, state.nodeChangedAt.get(node)) || state.taintedNodes().contains(node))
            && state.isWithin(LAG, pod.plannedAt);
    if (mayBeLag || pod.bindingMayLand()) {
      state.tasks().after(mayBeLag ? LOOK_AGAIN : LAG, () -> state.recheck(pod));
      return false;
    }
    Duration avoidFor = TaskQueue.backoff(LAG, pod.timesNotOffered++);
    giveUp(pod, "not_offered", avoidFor);
    if (pod.timesNotOffered > 1) {
      // Avoid them all at once, or a pod tied to one zone would try each node outside it.
      state.dispatcher.avoid(pod.key, freeButNotOffered(pod, new HashSet<>(offered)), avoidFor);
    }
    return true;
  }

  /** Nodes that are full are left out: evictions may yet get them offered. */
  private Set<String> freeButNotOffered(PodState pod, Set<String> offered) {
    Resources needs = pod.translated.pod().requests().without(Resource.GPU);
    Set<String> found = new HashSet<>();
    for (NodeView node : state.dispatcher.snapshot().nodes()) {
      String name = node.node().name();
      if (!offered.contains(name)
          && needs.names().stream().allMatch(each -> unused(node, each) >= needs.get(each))) {
        found.add(name);
      }
    }
    return found;
  }

  /** What kube-scheduler sees as free: it knows nothing of reserved room. */
  private static long unused(NodeView node, Resource resource) {
    long reserved =
        node.placements().stream()
            .filter(held -> held.state() == Placement.State.RESERVED)
            .mapToLong(held -> held.pod().requests().get(resource))
            .reduce(0, LongMath::saturatedAdd);
    return node.allocatable(resource) - Math.max(0, node.used(resource) - reserved);
  }

  public void bindingSent(PodState pod) {
    pod.binding = true;
  }

  public void bound(PodState pod, String node) {
    pod.binding = false;
    pod.inDoubt = false;
    pod.boundTo = node;
    state.dispatcher.started(pod.key);
  }

  /** Unless the server refused it, the binding may still take effect, so the plan is kept. */
  public void bindingFailed(PodState pod, boolean refused, String error) {
    pod.binding = false;
    if (!refused) {
      pod.inDoubt = true;
      int doubts = ++pod.timesInDoubt;
      state.tasks().after(DOUBT, () -> pod.inDoubt &= pod.timesInDoubt != doubts);
    } else if (!pod.inDoubt && state.plan(pod).isPresent()) {
      giveUp(pod, "bind_failed", Duration.ZERO);
      restIfAlwaysRefused(pod, error);
    }
  }

  /** Each refusal brings a new plan, which would never time out and so keep its room for ever. */
  private void restIfAlwaysRefused(PodState pod, String error) {
    Duration timeout = state.settings.planTimeout();
    if (pod.firstRefusedAt == null) {
      pod.firstRefusedAt = state.now();
    }
    if (state.isWithin(timeout, pod.firstRefusedAt)) {
      return;
    }
    Duration rest = TaskQueue.backoff(timeout, pod.timesRested++);
    Instant until = state.now().plus(rest);
    Set<String> everywhere =
        state.dispatcher.snapshot().nodes().stream()
            .map(node -> node.node().name())
            .collect(Collectors.toSet());
    state.dispatcher.avoid(pod.key, everywhere, rest);
    pod.restsUntil = until;
    pod.whySetAside =
        "its binding keeps being refused, so it gets no room for %d s: %s"
            .formatted(rest.toSeconds(), error);
    state.reconciled.add(pod.gang());
    state
        .tasks()
        .after(rest, () -> pod.restsUntil = until.equals(pod.restsUntil) ? null : pod.restsUntil);
  }

  private void giveUp(PodState pod, String cause, Duration avoidNodeFor) {
    state.metrics.planGivenUp(cause);
    release(pod, avoidNodeFor);
    releaseIfUncommitted(pod.gang());
  }

  /** Frees a pod's planned room. It waits again. */
  public void release(PodState pod, Duration avoidNodeFor) {
    startFailed(pod, avoidNodeFor);
    state.markChanged();
    state.recheck(pod);
  }

  private void startFailed(PodState pod, Duration avoidNodeFor) {
    if (state
        .dispatcher
        .placement(pod.key)
        .filter(held -> !held.pod().equals(pod.translated.pod()))
        .isPresent()) {
      state.replanned.add(pod);
    }
    state.dispatcher.startFailed(pod.key, avoidNodeFor);
  }

  /** Lets a gang be planned afresh as a whole, unless some of it is bound. */
  public void releaseIfUncommitted(GangState gang) {
    if (!gang.committed()) {
      state.standIns.release(gang);
      gang.members.stream()
          .filter(pod -> state.plan(pod).isPresent())
          .forEach(pod -> release(pod, Duration.ZERO));
    }
  }

  /**
   * Gives up the plans for cards or devices on nodes where somebody else has just taken some.
   * Returns whether there are such nodes.
   */
  public boolean giveUpOvertaken() {
    if (state.overtaken.isEmpty()) {
      return false;
    }
    ClusterView cluster = state.dispatcher.snapshot();
    SessionState.drain(state.overtaken)
        .forEach(name -> cluster.node(name).ifPresent(node -> giveUpCards(node.placements())));
    return true;
  }

  private void giveUpCards(List<Placement> held) {
    for (Placement placement : held) {
      PodState pod = state.pods.get(placement.pod().name());
      if (pod != null
          && !(placement.gpus().isEmpty() && placement.devices().isEmpty())
          && !pod.bindingMayLand()
          && state.plan(pod).isPresent()) {
        giveUp(pod, "overtaken", Duration.ZERO);
      }
    }
  }
}
