package dev.berth.kubernetes.internal.effects;

import com.google.common.base.Strings;
import dev.berth.core.model.Placement;
import dev.berth.kubernetes.internal.sync.GangState;
import dev.berth.kubernetes.internal.sync.PodState;
import dev.berth.kubernetes.internal.sync.SessionState;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Shows the nodes that a preemptor waits for as its pods' {@code nominatedNodeName}. */
final class Nominator {
  private final SessionState state;
  private final PodWriter writer;

  /** The pods that have a nomination or may be due one, with the node that was last written. */
  private final Map<PodState, String> nominated = new LinkedHashMap<>();

  private boolean stale;

  Nominator(SessionState state, PodWriter writer) {
    this.state = state;
    this.writer = writer;
  }

  void waitsForVictims(GangState gang) {
    gang.members().stream().filter(PodState::waits).forEach(this::follow);
  }

  /** Takes over a nomination from an earlier leader. */
  void recover(PodState pod) {
    if (pod.waits() && !shown(pod).isEmpty()) {
      follow(pod);
    }
  }

  private void follow(PodState pod) {
    nominated.putIfAbsent(pod, shown(pod));
    stale = true;
  }

  /** Each pod that waits for a node or is about to take it, with that node. */
  Map<PodState, String> nominations() {
    return Collections.unmodifiableMap(nominated);
  }

  void plansMayHaveChanged() {
    stale = true;
  }

  void flush() {
    if (stale) {
      stale = false;
      nominated.keySet().removeIf(pod -> !state.tracks(pod) || !pod.waits());
      nominated.replaceAll(this::update);
      nominated.values().removeIf(String::isEmpty);
    }
  }

  private String update(PodState pod, String written) {
    String node = state.dispatcher().placement(pod.key()).map(Placement::node).orElse("");
    if (!node.equals(written) && !pod.committed()) {
      writer.patch(pod, "nominate", api -> pod.calls().nominate(api, node), () -> retry(pod));
    }
    return node;
  }

  private void retry(PodState pod) {
    nominated.remove(pod);
    follow(pod);
  }

  private static String shown(PodState pod) {
    PodStatus status = pod.source().getStatus();
    return status == null ? "" : Strings.nullToEmpty(status.getNominatedNodeName());
  }
}
