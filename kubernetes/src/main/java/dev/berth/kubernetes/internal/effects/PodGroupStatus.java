package dev.berth.kubernetes.internal.effects;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.sync.PodEventHandler;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.TaskQueue;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.wire.Json;
import dev.berth.kubernetes.internal.workload.Values;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Keeps the status of the PodGroups that Berth serves. A pod's phase does not reach the dispatcher,
 * so it goes round the groups, a part at each step.
 */
final class PodGroupStatus {
  private static final Duration PERIOD = Duration.ofSeconds(1);
  private static final Duration FIRST_RETRY = Duration.ofSeconds(1);

  /** How many groups and pods one step looks at. */
  private static final int BATCH = 2000;

  /** The last write to one group. */
  private static final class Write {
    final String uid;
    @Nullable GroupPhase status;
    boolean inFlight;
    int tries;
    Instant notBefore = Instant.MIN;

    Write(String uid) {
      this.uid = uid;
    }
  }

  private final SessionState state;
  private final PodEventHandler podEvents;
  private final ApiQueue apiQueue;
  private final Deque<ObjectKey> round = new ArrayDeque<>();
  private final Map<ObjectKey, Write> writes = new HashMap<>();
  private @Nullable Instant beganAt;

  PodGroupStatus(SessionState state, PodEventHandler podEvents, ApiQueue apiQueue) {
    this.state = state;
    this.podEvents = podEvents;
    this.apiQueue = apiQueue;
  }

  void writeDue() {
    if (round.isEmpty() && !state.isWithin(PERIOD, beganAt)) {
      beganAt = state.now();
      round.addAll(state.context().keys(Kind.VOLCANO_POD_GROUP));
      round.addAll(state.context().keys(Kind.PLUGINS_POD_GROUP));
      writes.keySet().removeIf(key -> state.context().get(key).isEmpty());
    }
    int work = 0;
    while (work < BATCH && !round.isEmpty()) {
      ObjectKey key = round.remove();
      work += 1 + podEvents.readersOf(key).size();
      state.context().get(key).ifPresent(group -> review(key, group));
    }
    if (!round.isEmpty()) {
      state.tasks().after(Duration.ofMillis(20), () -> {});
    }
  }

  private void review(ObjectKey key, JsonNode group) {
    Set<PodState> pods = podEvents.readersOf(key);
    if (pods.isEmpty() ? !isOursToAdmit(key, group) : pods.stream().noneMatch(state::isOurs)) {
      return;
    }
    GroupPhase shown = GroupPhase.shownBy(group);
    GroupPhase status = GroupPhase.of(key.kind(), group, pods);
    String uid = Values.text(group, "/metadata/uid");
    Write write =
        writes.compute(
            key, (unused, old) -> old != null && old.uid.equals(uid) ? old : new Write(uid));
    // What we have written once is not written again, so no other writer is ever fought. But a
    // group that is put back to Pending would get no more pods.
    boolean reset = key.kind() == Kind.VOLCANO_POD_GROUP && shown.holdsPodsBack();
    boolean isNews = !status.equals(write.status);
    if (!status.equals(shown)
        && (isNews || reset)
        && !write.inFlight
        && !state.now().isBefore(write.notBefore)) {
      send(key, status, write);
    }
  }

  /** For a group without pods, its owner shows which scheduler they will name. */
  private boolean isOursToAdmit(ObjectKey key, JsonNode group) {
    if (writes.containsKey(key)) {
      return true;
    }
    if (key.kind() != Kind.VOLCANO_POD_GROUP) {
      return false;
    }
    for (JsonNode reference : group.at("/metadata/ownerReferences")) {
      Kind kind =
          Kind.of(Values.text(reference, "/apiVersion"), Values.text(reference, "/kind"))
              .orElse(null);
      if (kind != null && state.context().isListed(kind)) {
        return state
            .context()
            .get(kind.key(key.namespace(), Values.text(reference, "/name")))
            .filter(owner -> mayBeOurs(schedulerOf(owner).orElse("volcano")))
            .isPresent();
      }
    }
    return !isJudgedByAnother(group);
  }

  private static Optional<String> schedulerOf(JsonNode owner) {
    return owner.findValuesAsString("schedulerName").stream().findFirst();
  }

  /** Where no names are given, one is known to be ours only once a pod of it has called. */
  private boolean mayBeOurs(String scheduler) {
    return state.isOwnName(scheduler)
        || (state.settings().schedulerNames().isEmpty() && !scheduler.equals("volcano"));
  }

  /** Volcano's scheduler writes conditions, and we write none. */
  private static boolean isJudgedByAnother(JsonNode group) {
    return !group.at("/status/conditions").isEmpty();
  }

  private void send(ObjectKey key, GroupPhase status, Write write) {
    String path = Api.path(key.kind().apiPath(), key.namespace(), key.kind().plural(), key.name());
    // The UID keeps the write from a later group of this name.
    String body =
        Json.text(Map.of("metadata", Map.of("uid", write.uid), "status", status.fields()));
    write.inFlight = true;
    apiQueue.send(
        path,
        api -> {
          Api.Answer answer = api.call(Api.MERGE_PATCH, path + "/status", body);
          // Some releases of Volcano define no status subresource.
          return answer.status() == 404 ? api.call(Api.MERGE_PATCH, path, body) : answer;
        },
        answer -> {
          write.inFlight = false;
          boolean repeated = !answer.ok() || status.equals(write.status);
          write.tries = repeated ? write.tries + 1 : 0;
          write.notBefore = state.now().plus(TaskQueue.backoff(FIRST_RETRY, write.tries));
          if (answer.ok()) {
            write.status = status;
          } else if (write.tries == 1 && answer.status() != 404) {
            Log.warn(
                "cannot write the status of PodGroup %s/%s: %s"
                    .formatted(key.namespace(), key.name(), answer.problem()));
          }
        });
  }
}
