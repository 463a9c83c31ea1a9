package dev.berth.kubernetes.internal.sync;

import static java.util.Objects.requireNonNullElseGet;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.NodeView;
import dev.berth.formats.InputException;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.translate.Nodes;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.topology.CellConfig;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.NodeSpec;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Feeds everything but pods to the dispatcher: nodes, budgets, what pods refer to, policy. */
public final class ClusterEventHandler {
  private final SessionState state;
  private final PodEventHandler podEvents;

  /** As last translated, to skip the kubelets' frequent updates that change nothing here. */
  private final Map<String, Node> nodes = new HashMap<>();

  private CellConfig cells = CellConfig.none();

  public ClusterEventHandler(SessionState state, PodEventHandler podEvents) {
    this.state = state;
    this.podEvents = podEvents;
  }

  public void nodeChanged(io.fabric8.kubernetes.api.model.Node source) {
    state.noteTaint(
        source.getMetadata().getName(), requireNonNullElseGet(source.getSpec(), NodeSpec::new));
    Node node = Nodes.translate(source);
    if (!node.equals(nodes.put(node.name(), node))) {
      state.dispatcher.putNode(node);
      state.nodeChangedAt.put(node.name(), state.now());
      state.markChanged();
    }
  }

  public void nodeDeleted(HasMetadata source) {
    String name = source.getMetadata().getName();
    nodes.remove(name);
    state.noteTaint(name, null);
    state.nodeChangedAt.remove(name);
    // Its pods exist until they are collected, and run on if the node registers again.
    for (Placement lost : state.dispatcher.removeNode(name)) {
      state.pod(lost.pod().name()).ifPresent(podEvents::resubmit);
    }
    state.markChanged();
  }

  public void budgetChanged(PodDisruptionBudget source) {
    state.budgets.put(source);
  }

  public void budgetDeleted(PodDisruptionBudget source) {
    state.budgets.remove(source);
  }

  public void namespaceChanged(Namespace source) {
    String name = source.getMetadata().getName();
    if (state.context.putNamespace(name, source.getMetadata().getLabels())) {
      state.pods.values().stream()
          .filter(pod -> pod.calls.namespace().equals(name))
          .forEach(podEvents::reread);
    }
  }

  public void namespaceDeleted(Namespace source) {
    state.context.putNamespace(source.getMetadata().getName(), null);
  }

  /** Null stands for an object that has been deleted. */
  public void objectChanged(ObjectKey key, @Nullable JsonNode object) {
    if (state.context.put(key, object)) {
      podEvents.rereadReadersOf(key);
    }
  }

  /** Takes the lock. Changes nothing if it throws {@link InputException}. */
  public void policyChanged(Policy policy) {
    state.runLocked(
        () -> {
          policy.applyTo(state.dispatcher, state.queues);
          state.queues.warnings().forEach(Log::warn);
          cells = policy.cells(nodes());
          podEvents.policyChanged(policy);
          state.markChanged();
        });
  }

  /** Follows the nodes or the file that a policy's cells come from. Reads outside the lock. */
  public void refreshCells(Policy policy) {
    CellConfig next = policy.cells(state.locked(this::nodes));
    state.runLocked(
        () -> {
          if (!next.equals(cells)) {
            cells = next;
            state.dispatcher.setCells(next);
            podEvents.policyChanged(policy);
            state.markChanged();
          }
        });
  }

  private List<Node> nodes() {
    return state.dispatcher.snapshot().nodes().stream().map(NodeView::node).toList();
  }
}
