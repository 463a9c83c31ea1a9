package dev.berth.kubernetes.internal.effects;

import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.translate.Kind;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.Collection;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** A PodGroup's status, by the rules of the project that defines it. */
record GroupPhase(String phase, int running, int succeeded, int failed) {
  static GroupPhase shownBy(JsonNode group) {
    JsonNode status = group.path("status");
    return new GroupPhase(
        status.path("phase").asString(""),
        status.path("running").asInt(0),
        status.path("succeeded").asInt(0),
        status.path("failed").asInt(0));
  }

  static GroupPhase of(Kind kind, JsonNode group, Collection<PodState> pods) {
    int minimum = Math.max(1, group.at("/spec/minMember").asInt(0));
    int running = count(pods, "Running");
    int succeeded = count(pods, "Succeeded");
    int failed = count(pods, "Failed");
    int live = pods.size() - succeeded - failed;
    String before = shownBy(group).phase;
    String phase;
    if (kind == Kind.VOLCANO_POD_GROUP) {
      int bound = (int) pods.stream().filter(PodState::staysBound).count();
      if (live == 0 && (succeeded >= minimum || before.equals("Completed"))) {
        phase = "Completed";
      } else if (bound + succeeded >= minimum) {
        phase = "Running";
      } else {
        // Never Pending: only its pods let a gang take its turn, preempt, or call for new nodes.
        boolean ran = before.equals("Running") || before.equals("Unknown");
        phase = ran && bound > 0 ? "Unknown" : "Inqueue";
      }
    } else if (succeeded >= minimum || (pods.isEmpty() && before.equals("Finished"))) {
      phase = "Finished";
    } else if (live == 0 && (failed > 0 || before.equals("Failed"))) {
      phase = "Failed";
    } else if (running + succeeded >= minimum) {
      phase = "Running";
    } else {
      phase = pods.size() >= minimum ? "Scheduling" : "Pending";
    }
    return new GroupPhase(phase, running, succeeded, failed);
  }

  private static int count(Collection<PodState> pods, String phase) {
    int count = 0;
    for (PodState pod : pods) {
      PodStatus status = pod.source().getStatus();
      count += status != null && phase.equals(status.getPhase()) ? 1 : 0;
    }
    return count;
  }

  /** Whether Volcano's controllers create no pod for a group in this phase. */
  boolean holdsPodsBack() {
    return phase.isEmpty() || phase.equals("Pending");
  }

  Map<String, Object> fields() {
    return Map.of("phase", phase, "running", running, "succeeded", succeeded, "failed", failed);
  }
}
