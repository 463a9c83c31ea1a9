package dev.berth.kubernetes.internal.effects;

import dev.berth.core.model.Pod;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Collectors;

/**
 * Lifts our scheduling gate from pods that are planned or within demand. A gated pod never looks
 * unschedulable, so no autoscaler buys nodes for one that only its quota holds back.
 */
final class GateLifter {
  private static final Duration LEAST_PAUSE = Duration.ofMillis(250);

  /** Counting demand is costly, so the pause after it is this many times as long as it took. */
  private static final int PAUSE_FACTOR = 10;

  private final SessionState state;
  private final PodWriter writer;
  private final Set<PodState> gated = new LinkedHashSet<>();
  private final Set<PodState> lifted = Collections.newSetFromMap(new WeakHashMap<>());
  private Instant notBefore = Instant.MIN;
  private boolean stale;

  GateLifter(SessionState state, PodWriter writer) {
    this.state = state;
    this.writer = writer;
  }

  void watch(PodState pod) {
    if (pod.gated() && !lifted.contains(pod)) {
      gated.add(pod);
      stale = true;
    }
  }

  void demandMayHaveChanged() {
    stale = true;
  }

  void liftDue() {
    Instant start = state.now();
    if (!stale || gated.isEmpty() || start.isBefore(notBefore)) {
      return;
    }
    stale = false;
    gated.removeIf(pod -> !state.tracks(pod) || !pod.gated() || !pod.waits());
    Set<String> wanted =
        state.queues().demand().pods().stream().map(Pod::name).collect(Collectors.toSet());
    for (PodState pod : List.copyOf(gated)) {
      if (wanted.contains(pod.key()) || state.plan(pod).isPresent()) {
        lift(pod);
      }
    }
    Duration took = Duration.between(start, state.now());
    notBefore = start.plus(LEAST_PAUSE).plus(took.multipliedBy(PAUSE_FACTOR));
  }

  private void lift(PodState pod) {
    gated.remove(pod);
    lifted.add(pod);
    writer.patch(
        pod,
        "lift the gate of",
        api -> pod.calls().liftGate(api, PodState.GATE),
        () -> {
          lifted.remove(pod);
          watch(pod);
        });
  }
}
