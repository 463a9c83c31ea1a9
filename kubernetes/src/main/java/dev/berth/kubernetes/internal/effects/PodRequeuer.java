package dev.berth.kubernetes.internal.effects;

import dev.berth.core.model.Placement;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Keys;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Makes kube-scheduler ask again about a pod whose answer has changed. Left alone, it may not ask
 * for five minutes, but it does at once when the pod is patched.
 */
public final class PodRequeuer {
  private final SessionState state;
  private final PodWriter writer;
  private final DirectBinder direct;

  /** The node or message that kube-scheduler last got. Pods that it never asked about have none. */
  private final Map<PodState, String> lastAnswers = new WeakHashMap<>();

  private long wakes;

  PodRequeuer(SessionState state, PodWriter writer, DirectBinder direct) {
    this.direct = direct;
    this.state = state;
    this.writer = writer;
  }

  public void answered(PodState pod, String nodeOrMessage) {
    lastAnswers.put(pod, nodeOrMessage);
    state.answered(pod);
  }

  /** Requeues a pod whatever its answer, for when we cannot know what kube-scheduler last got. */
  public void requeueSoon(PodState pod) {
    lastAnswers.put(pod, "");
    state.recheck(pod);
  }

  void requeueChanged() {
    for (PodState pod : state.takeToRecheck()) {
      if (lastAnswers.containsKey(pod)
          && state.tracks(pod)
          && pod.waits()
          && !pod.gated()
          && !pod.isBinding()
          && !direct.has(pod)) {
        String answer = state.plan(pod).map(Placement::node).orElse(pod.filterMessage());
        if (!answer.equals(lastAnswers.put(pod, answer))) {
          state.metrics().podRequeued();
          Map<String, String> change = Map.of(Keys.WAKE, state.now() + "/" + wakes++);
          writer.patch(
              pod, "wake", api -> pod.calls().annotate(api, change), () -> requeueSoon(pod));
        }
      }
    }
  }
}
