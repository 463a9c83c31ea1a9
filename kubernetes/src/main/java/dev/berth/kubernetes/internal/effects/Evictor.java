package dev.berth.kubernetes.internal.effects;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Keys;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Evicts through the Eviction API: all the victims of a plan, or none if one of them must stay. */
final class Evictor {
  /**
   * A Job counts only the pods that have this towards its backoffLimit. Its own controller takes it
   * off before it deletes a pod that has not failed, and so do we.
   */
  private static final String JOB_TRACKING = "batch.kubernetes.io/job-tracking";

  /** A pod to evict, with the reason and message of its Event. */
  record Victim(PodState pod, String reason, String message) {}

  private final SessionState state;
  private final ApiQueue apiQueue;
  private final PodWriter writer;
  private final EventRecorder events;
  private final Set<PodState> underWay = new HashSet<>();

  Evictor(SessionState state, ApiQueue apiQueue, PodWriter writer, EventRecorder events) {
    this.state = state;
    this.apiQueue = apiQueue;
    this.writer = writer;
    this.events = events;
  }

  /** Tries each eviction as a dry run, and makes them if all pass and they are still wanted. */
  void evictAll(List<Victim> plan, BooleanSupplier stillWanted) {
    Map<PodState, Boolean> passed = new HashMap<>();
    for (Victim victim : plan) {
      state.budgets().evicting(victim.pod.source());
      apiQueue.send(
          victim.pod.key(),
          victim.pod.calls()::evictDryRun,
          answer -> {
            passed.put(victim.pod, leaves(answer));
            if (!leaves(answer)) {
              noteRefusal(victim.pod, answer);
            }
            if (passed.size() < plan.size()) {
              return;
            }
            if (!passed.containsValue(false) && stillWanted.getAsBoolean()) {
              plan.forEach(this::evict);
            } else {
              plan.forEach(each -> keep(each.pod, !requireNonNull(passed.get(each.pod))));
            }
          });
    }
  }

  private void evict(Victim victim) {
    PodState pod = victim.pod;
    boolean tracked =
        requireNonNullElse(pod.source().getMetadata().getFinalizers(), List.of())
            .contains(JOB_TRACKING);
    underWay.add(pod);
    apiQueue.send(
        pod.key(),
        api -> {
          Api.Answer untracked =
              tracked ? pod.calls().removeFinalizer(api, JOB_TRACKING, Keys.UNTRACKED) : null;
          return untracked == null || untracked.ok() ? pod.calls().evict(api) : untracked;
        },
        answer -> {
          underWay.remove(pod);
          if (leaves(answer)) {
            evicted(victim, answer);
          } else {
            noteRefusal(pod, answer);
            keep(pod, /* refused= */ true);
            if (tracked) {
              track(pod);
            }
          }
        });
  }

  private void evicted(Victim victim, Api.Answer answer) {
    state.metrics().evictionAnswered("evicted");
    state.budgets().evicted(victim.pod.source());
    victim.pod.markStopped();
    if (answer.ok()) {
      Log.info("evicted pod " + victim.pod.key() + ": " + victim.message);
      events.warning(victim.pod.calls().reference(), victim.reason, victim.message);
    }
  }

  /** Tells the dispatcher that a pod stays, for its own sake or for another's. */
  void keep(PodState pod, boolean refused) {
    state.budgets().notEvicted(pod.source());
    if (state.tracks(pod) && pod.translated().phase() != TranslatedPod.Phase.TERMINATING) {
      if (refused) {
        state.dispatcher().evictionRefused(pod.key());
      } else {
        state.dispatcher().evictionCalledOff(pod.key());
      }
      state.markChanged();
    }
  }

  /** Gives a pod back to its Job if an earlier leader stopped halfway through evicting it. */
  void recover(PodState pod) {
    Map<String, String> annotations = pod.source().getMetadata().getAnnotations();
    if (annotations != null && annotations.containsKey(Keys.UNTRACKED)) {
      track(pod);
    }
  }

  private void track(PodState pod) {
    if (state.tracks(pod)
        && state.isOurs(pod)
        && !underWay.contains(pod)
        && !pod.isStopped()
        && pod.source().getMetadata().getDeletionTimestamp() == null) {
      writer.patch(
          pod,
          "restore the finalizer of",
          api -> pod.calls().restoreFinalizer(api, JOB_TRACKING, Keys.UNTRACKED),
          () -> track(pod));
    }
  }

  private static boolean leaves(Api.Answer answer) {
    return answer.ok() || answer.status() == 404;
  }

  private void noteRefusal(PodState pod, Api.Answer answer) {
    state.metrics().evictionAnswered(answer.status() == 429 ? "refused" : "failed");
    Log.warn("cannot evict pod " + pod.key() + ": " + answer.problem());
  }
}
