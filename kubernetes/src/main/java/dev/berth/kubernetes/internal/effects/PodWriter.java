package dev.berth.kubernetes.internal.effects;

import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.TaskQueue;
import dev.berth.kubernetes.internal.translate.Bindings;
import java.time.Duration;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Function;

/** Patches pods, and tries again when that fails. */
final class PodWriter {
  private static final Duration RETRY = Duration.ofSeconds(2);

  private final SessionState state;
  private final ApiQueue apiQueue;

  private final Map<PodState, Integer> failedPatches = new WeakHashMap<>();

  PodWriter(SessionState state, ApiQueue apiQueue) {
    this.state = state;
    this.apiQueue = apiQueue;
  }

  /** Patches a pod, and if that fails while the pod exists, runs {@code retry} a little later. */
  void patch(PodState pod, String doing, Function<Api, Api.Answer> call, Runnable retry) {
    apiQueue.send(
        pod.key(),
        call,
        answer -> {
          if (answer.ok()) {
            failedPatches.remove(pod);
          } else if (answer.status() != 404 && state.tracks(pod)) {
            Log.warn("cannot " + doing + " pod " + pod.key() + ": " + answer.problem());
            int earlier = failedPatches.merge(pod, 1, Integer::sum) - 1;
            state.tasks().after(TaskQueue.backoff(RETRY, earlier), retry);
          }
        });
  }

  /** Updates the record that a restart reads. A pod that is not bound gets it with its binding. */
  void storeRecord(PodState pod) {
    PlacementRecord record = state.dispatcher().record(pod.key()).orElse(null);
    if (record != null && state.tracks(pod) && pod.staysBound() && state.isOurs(pod)) {
      Map<String, String> change = Bindings.recordAnnotations(pod.source(), record);
      patch(
          pod,
          "update the record of",
          api -> pod.calls().annotate(api, change),
          () -> storeRecord(pod));
    }
  }

  /**
   * Corrects a bound pod that shows as not scheduled. kube-scheduler writes that after each try
   * that fails, even if the pod has been bound meanwhile.
   */
  void markScheduled(PodState pod) {
    if (state.tracks(pod) && pod.translated().node().isPresent() && pod.showsAsUnscheduled()) {
      patch(pod, "correct the status of", pod.calls()::markScheduled, () -> markScheduled(pod));
    }
  }
}
