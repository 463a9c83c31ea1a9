package dev.berth.core.internal.rules;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import dev.berth.core.model.VolumeAffinity;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules that depend on a node's labels and taints alone. */
public final class NodeRules {
  private static final Taint CORDON =
      Taint.of("node.kubernetes.io/unschedulable", "", Taint.Effect.NO_SCHEDULE);

  private static final Reason UNSELECTED =
      Reason.of(ReasonCode.NODE_AFFINITY, "", "outside the node selector or affinity");

  private NodeRules() {}

  public static boolean selectsNodes(Pod pod) {
    return !pod.nodeSelector().isEmpty()
        || !pod.nodeAffinity().isEmpty()
        || !pod.volumeAffinities().isEmpty();
  }

  /** Whether the node's readiness, cordon, taints and labels let the pod on. */
  public static boolean allow(Pod pod, NodeState node) {
    return isOpenTo(pod.tolerations(), node.type())
        && (!selectsNodes(pod)
            || (matches(pod.nodeSelector(), pod.nodeAffinity(), node.node())
                && reachesVolumes(pod, node.node())));
  }

  private static boolean reachesVolumes(Pod pod, Node node) {
    for (int i = 0; i < pod.volumeAffinities().size(); i++) {
      if (!pod.volumeAffinities().get(i).reaches(node)) {
        return false;
      }
    }
    return true;
  }

  /** Equal for pods whose volumes allow the same nodes, whatever keeps them from being ready. */
  public static Object volumesKey(Pod pod) {
    return pod.volumeAffinities().isEmpty()
        ? List.of()
        : pod.volumeAffinities().stream().map(VolumeAffinity::terms).toList();
  }

  /** Returns why one of the pod's volumes or device claims can be used on no node, or null. */
  public static @Nullable Reason unavailable(Pod pod) {
    for (DeviceClaim claim : pod.deviceClaims()) {
      if (claim.whyUnavailable().isPresent()) {
        return Reason.of(
            ReasonCode.DEVICE_CLAIM,
            claim.name(),
            "waiting for a device claim: " + claim.whyUnavailable().get());
      }
    }
    for (VolumeAffinity volume : pod.volumeAffinities()) {
      if (volume.whyUnavailable().isPresent()) {
        return Reason.of(
                ReasonCode.VOLUME, "", "waiting for a volume: " + volume.whyUnavailable().get())
            .withNewNodesCouldHelp(false);
      }
    }
    return null;
  }

  /** Says why a node that is open to the pod is not allowed. */
  public static Reason unselected(Pod pod) {
    if (pod.volumeAffinities().isEmpty()) {
      return UNSELECTED;
    }
    Reason unavailable = unavailable(pod);
    String or =
        pod.nodeSelector().isEmpty() && pod.nodeAffinity().isEmpty()
            ? ""
            : UNSELECTED.message() + ", or ";
    return unavailable != null
        ? unavailable
        : Reason.of(
            ReasonCode.VOLUME, "", or + "out of reach of the pod's volumes or allocated devices");
  }

  /** Returns why such nodes take no pod with these tolerations, or null if they do. */
  public static @Nullable ReasonCode closedTo(List<Toleration> tolerations, NodeType type) {
    if (type.open) {
      return null;
    }
    if (!type.ready) {
      return ReasonCode.NODE_NOT_READY;
    }
    if (type.cordoned && !tolerates(tolerations, CORDON)) {
      return ReasonCode.NODE_CORDONED;
    }
    return untolerated(tolerations, type) == null ? null : ReasonCode.TAINT;
  }

  /** Kubernetes taints cordoned and unready nodes, so whoever honours taints passes them over. */
  public static boolean isOpenTo(List<Toleration> tolerations, NodeType type) {
    return closedTo(tolerations, type) == null;
  }

  /** Returns the first taint that keeps the pod off, or null. */
  public static @Nullable Taint untolerated(List<Toleration> tolerations, NodeType type) {
    for (int i = 0; i < type.taints.size(); i++) {
      Taint taint = type.taints.get(i);
      if (taint.effect() != Taint.Effect.PREFER_NO_SCHEDULE && !tolerates(tolerations, taint)) {
        return taint;
      }
    }
    return null;
  }

  static Stream<Taint> softTaints(Node node) {
    return node.taints().stream()
        .filter(taint -> taint.effect() == Taint.Effect.PREFER_NO_SCHEDULE);
  }

  private static boolean tolerates(List<Toleration> tolerations, Taint taint) {
    for (int i = 0; i < tolerations.size(); i++) {
      if (tolerations.get(i).tolerates(taint)) {
        return true;
      }
    }
    return false;
  }

  static boolean matches(Map<String, String> nodeSelector, List<Selector> affinity, Node node) {
    for (Map.Entry<String, String> label : nodeSelector.entrySet()) {
      if (!label.getValue().equals(node.labels().get(label.getKey()))) {
        return false;
      }
    }
    for (Selector term : affinity) {
      if (term.matches(node)) {
        return true;
      }
    }
    return affinity.isEmpty();
  }
}
