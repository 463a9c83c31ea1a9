package dev.berth.kubernetes.internal.effects;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Sets;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.kubernetes.internal.api.NodeCalls;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.GangState;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Keys;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import io.fabric8.kubernetes.api.model.Toleration;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Keeps other schedulers off the nodes that a preemptor waits for. A kube-scheduler heeds only the
 * nominations of its own pods, and would fill each node as it empties. So those nodes are tainted,
 * unless all rivals outrank the preemptor, and our pods tolerate that.
 */
final class NodeTainter {
  /** How long watches may take to show a taint, or the binding that it was for. */
  private static final Duration LAG = Duration.ofSeconds(1);

  private static final Duration FORBIDDEN = Duration.ofMinutes(5);

  private final SessionState state;
  private final ApiQueue apiQueue;
  private final PodWriter writer;

  /** The pods of other schedulers that wait, or that have cards. */
  private final Set<PodState> rivals = Collections.newSetFromMap(new WeakHashMap<>());

  /** By node, when it was last to be tainted. */
  private final Map<String, Instant> wanted = new HashMap<>();

  /** By node, when it may be written again. */
  private final Map<String, Instant> notBefore = new HashMap<>();

  private final Set<PodState> tolerating = Collections.newSetFromMap(new WeakHashMap<>());

  private boolean failing;

  NodeTainter(SessionState state, ApiQueue apiQueue, PodWriter writer) {
    this.state = state;
    this.apiQueue = apiQueue;
    this.writer = writer;
  }

  void watch(PodState pod) {
    TranslatedPod fact = pod.translated();
    if (!state.isOurs(pod)
        && fact.pod().kind() != Pod.Kind.DAEMON
        && (fact.phase() == TranslatedPod.Phase.PENDING
            || (fact.phase().holdsRoom() && !fact.pod().gpuClaims().isEmpty()))) {
      rivals.add(pod);
    } else {
      rivals.remove(pod);
    }
  }

  /** Lets a pod onto the node that has been planned for it. */
  void planned(PodState pod, String node) {
    if (wanted.containsKey(node) || state.taintedNodes().contains(node)) {
      tolerate(pod);
    }
  }

  /** Takes each preemptor's node. */
  void flush(Map<PodState, String> nominations) {
    long lowest = nominations.isEmpty() ? 0 : lowestRivalPriority();
    nominations.forEach(
        (pod, node) -> {
          if (pod.translated().pod().priority() >= lowest || wanted.containsKey(node)) {
            wanted.put(node, state.now());
            tolerate(pod);
          }
        });
    if (!wanted.isEmpty() || !state.taintedNodes().isEmpty()) {
      state
          .standIns()
          .placements()
          .forEach((gang, room) -> keepForLatePods(gang, room, nominations));
    }
    wanted.values().removeIf(last -> !state.isWithin(LAG, last));
    notBefore.values().removeIf(time -> !time.isAfter(state.now()));
    for (String node : Sets.symmetricDifference(wanted.keySet(), state.taintedNodes())) {
      if (notBefore.putIfAbsent(node, Instant.MAX) == null) {
        write(node, wanted.containsKey(node));
      }
    }
  }

  /** A preemptor's pods that come later need their nodes too, even after the first has started. */
  private void keepForLatePods(
      GangState gang, List<Placement> room, Map<PodState, String> nominations) {
    boolean preempts =
        gang.members().stream().anyMatch(pod -> wanted.containsKey(nominations.get(pod)));
    for (Placement held : room) {
      if (preempts
          || wanted.containsKey(held.node())
          || state.taintedNodes().contains(held.node())) {
        wanted.put(held.node(), state.now());
      }
    }
  }

  /**
   * A pod without cards counts only once its scheduler has found no node for it. While there is no
   * rival, one of any priority may come before the victims have left.
   */
  private long lowestRivalPriority() {
    return rivals.stream()
        .filter(pod -> state.tracks(pod) && !state.isOurs(pod))
        .filter(pod -> !pod.translated().pod().gpuClaims().isEmpty() || pod.isUnschedulable())
        .mapToLong(pod -> pod.translated().pod().priority())
        .min()
        .orElse(Long.MIN_VALUE);
  }

  private void write(String node, boolean tainted) {
    apiQueue.send(
        node,
        api ->
            new NodeCalls(node).setTaint(api, Keys.RESERVED, state.settings().identity(), tainted),
        answer -> {
          boolean fails = !answer.ok() && answer.status() != 404 && answer.status() != 409;
          if (fails && !failing) {
            Log.warn("cannot change the taints of node " + node + ": " + answer.problem());
          }
          failing = fails;
          Duration pause = answer.status() == 409 ? Duration.ZERO : LAG;
          notBefore.put(node, state.now().plus(answer.status() == 403 ? FORBIDDEN : pause));
        });
  }

  private void tolerate(PodState pod) {
    if (!state.tracks(pod) || pod.committed() || !tolerating.add(pod)) {
      return;
    }
    List<Toleration> all =
        new ArrayList<>(requireNonNullElse(pod.source().getSpec().getTolerations(), List.of()));
    Toleration ours =
        new Toleration("NoSchedule", Keys.RESERVED, "Equal", null, state.settings().identity());
    if (!all.contains(ours)) {
      all.add(ours);
      writer.patch(
          pod,
          "add a toleration to",
          api -> pod.calls().setTolerations(api, all),
          () -> {
            tolerating.remove(pod);
            tolerate(pod);
          });
    }
  }
}
