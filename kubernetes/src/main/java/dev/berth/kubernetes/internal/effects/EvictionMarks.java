package dev.berth.kubernetes.internal.effects;

import static java.util.Objects.requireNonNullElse;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.PodCalls;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.translate.Keys;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * What is written to a victim before its eviction, and taken back if it stays. Each mark speaks
 * only for its own pod, so whoever forges one can harm no other.
 */
final class EvictionMarks {
  /**
   * A Job counts only the pods that have this towards its backoffLimit. Its own controller takes it
   * off before it deletes a pod that has not failed, and so do we.
   */
  private static final String JOB_TRACKING = "batch.kubernetes.io/job-tracking";

  private static final Api.Answer DONE = new Api.Answer(200, "{}");

  private final SessionState state;
  private final PodWriter writer;

  // The pods that may have a mark which the watch has yet to show.
  private final Set<PodState> untracked = Collections.newSetFromMap(new WeakHashMap<>());
  private final Set<PodState> marked = Collections.newSetFromMap(new WeakHashMap<>());

  EvictionMarks(SessionState state, PodWriter writer) {
    this.state = state;
    this.writer = writer;
  }

  /** Returns the call that marks a victim. It answers 404 for one that has ended by itself. */
  Function<Api, Api.Answer> writeFor(VictimPod victim) {
    PodCalls calls = victim.pod().calls();
    Map<String, String> annotations = new HashMap<>();
    if (victim.withGang()) {
      Map<String, String> mark =
          Map.of("uid", calls.uid(), "reason", victim.reason(), "message", victim.message());
      annotations.put(Keys.EVICTING, Json.text(new TreeMap<>(mark)));
    }
    if (belongsToJob(victim.pod())) {
      annotations.put(Keys.UNTRACKED, "true");
      String version = victim.pod().source().getMetadata().getResourceVersion();
      return api -> calls.removeFinalizer(api, version, JOB_TRACKING, annotations);
    }
    return api -> {
      Api.Answer answer = annotations.isEmpty() ? DONE : calls.annotate(api, annotations);
      // A pod that takes no annotation must not be safe from preemption for that.
      return answer.refused() && answer.status() != 404 && answer.status() != 429 ? DONE : answer;
    };
  }

  /** Takes the answer to {@link #writeFor}. */
  void written(VictimPod victim, Api.Answer answer) {
    if (!answer.refused() && victim.withGang()) {
      marked.add(victim.pod());
    }
    if (!answer.refused() && belongsToJob(victim.pod())) {
      untracked.add(victim.pod());
    }
  }

  private static boolean belongsToJob(PodState pod) {
    return isUntracked(pod.source())
        || (!pod.hasEnded()
            && requireNonNullElse(pod.source().getMetadata().getFinalizers(), List.of())
                .contains(JOB_TRACKING));
  }

  /** Whether Berth has taken its Job's finalizer off. */
  static boolean isUntracked(Pod pod) {
    return annotations(pod).containsKey(Keys.UNTRACKED);
  }

  /** Reads the mark of a pod that was to go with its gang. One that was copied does not count. */
  static Optional<VictimPod> read(PodState pod) {
    try {
      JsonNode mark = Json.tree(annotations(pod.source()).getOrDefault(Keys.EVICTING, "{}"));
      return Stream.of("uid", "reason", "message").allMatch(key -> mark.path(key).isString())
              && mark.path("uid").asString().equals(pod.calls().uid())
          ? Optional.of(
              new VictimPod(pod, mark.path("reason").asString(), mark.path("message").asString()))
          : Optional.empty();
    } catch (JacksonException e) {
      return Optional.empty();
    }
  }

  /** Gives a pod back to its Job, if it was taken from one. */
  void track(PodState pod, Runnable retry) {
    boolean unseen = untracked.remove(pod) && !pod.hasEnded();
    if ((unseen || isUntracked(pod.source())) && stays(pod)) {
      String version = pod.source().getMetadata().getResourceVersion();
      writer.patch(
          pod,
          "restore the finalizer of",
          api -> pod.calls().restoreFinalizer(api, version, JOB_TRACKING, Keys.UNTRACKED),
          () -> {
            untracked.add(pod);
            retry.run();
          });
    }
  }

  /** Keeps the next leader from evicting a pod. */
  void unmark(PodState pod, Runnable retry) {
    if ((marked.remove(pod) || annotations(pod.source()).containsKey(Keys.EVICTING))
        && stays(pod)) {
      writer.patch(
          pod,
          "unmark",
          api -> pod.calls().removeAnnotation(api, Keys.EVICTING),
          () -> {
            marked.add(pod);
            retry.run();
          });
    }
  }

  private boolean stays(PodState pod) {
    return state.tracks(pod)
        && state.isOurs(pod)
        && !pod.isStopped()
        && pod.source().getMetadata().getDeletionTimestamp() == null;
  }

  private static Map<String, String> annotations(Pod pod) {
    return requireNonNullElse(pod.getMetadata().getAnnotations(), Map.of());
  }
}
