package dev.berth.core.internal.rules;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rules that depend on a node's labels and taints alone. */
public final class NodeRules {
  private static final Taint CORDON =
      Taint.of("node.kubernetes.io/unschedulable", "", Taint.Effect.NO_SCHEDULE);

  private NodeRules() {}

  public static boolean selectsNodes(Pod pod) {
    return !pod.nodeSelector().isEmpty() || !pod.nodeAffinity().isEmpty();
  }

  /** Whether the node's readiness, cordon, taints and labels let the pod on. */
  public static boolean allow(Pod pod, NodeState node) {
    return isOpenTo(pod.tolerations(), node.type())
        && (!selectsNodes(pod) || matches(pod.nodeSelector(), pod.nodeAffinity(), node.node()));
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
