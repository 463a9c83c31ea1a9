package dev.berth.kubernetes.internal.sync;

import static java.util.Objects.requireNonNullElseGet;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.formats.InputException;
import dev.berth.formats.config.Policy;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.dra.DynamicResources;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.translate.Nodes;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.topology.CellConfig;
import dev.berth.topology.HeldCells;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.NodeSpec;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Feeds everything but pods to the dispatcher: nodes, budgets, what pods refer to, policy. */
public final class ClusterEventHandler {
  private final SessionState state;
  private final PodEventHandler podEvents;

  private final NodeHistory history = new NodeHistory();
  private CellConfig cells = CellConfig.none();

  /** What the nodes lack for the cells, as last logged. */
  private String lack = "";

  public ClusterEventHandler(SessionState state, PodEventHandler podEvents) {
    this.state = state;
    this.podEvents = podEvents;
    state.claims.onNodeChange(this::putNode);
    expireLosses();
  }

  private void expireLosses() {
    history.expire(state.now()).forEach(this::putNode);
    state.tasks().after(Duration.ofMinutes(1), this::expireLosses);
  }

  private void putNode(Node reported) {
    state.volumes.putNode(history.put(reported, state.now()));
  }

  public void nodeChanged(io.fabric8.kubernetes.api.model.Node source) {
    state.noteTaint(
        source.getMetadata().getName(), requireNonNullElseGet(source.getSpec(), NodeSpec::new));
    Node node = Nodes.translate(source);
    putNode(state.devices.addTo(node));
    podEvents.rereadReadersOf(state.context.parts().putNode(node));
  }

  public void nodeDeleted(HasMetadata source) {
    String name = source.getMetadata().getName();
    history.remove(name, state.now());
    state.volumes.forgetNode(name);
    state.context.parts().removeNode(name);
    state.noteTaint(name, null);
    state.nodeChangedAt.remove(name);
    // Its pods exist until they are collected, and run on if the node registers again.
    for (Placement lost : state.dispatcher.removeNode(name)) {
      state.pod(lost.pod().name()).ifPresent(podEvents::resubmit);
    }
    state.claims.nodeRemoved(name);
    state.markChanged();
  }

  public void budgetChanged(PodDisruptionBudget source) {
    state.budgets.put(source);
    state.budgetChanges.add(source.getMetadata().getNamespace());
  }

  public void budgetDeleted(PodDisruptionBudget source) {
    state.budgets.remove(source);
    state.budgetChanges.add(source.getMetadata().getNamespace());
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
    if (DynamicResources.takes(key.kind())) {
      state.devices.put(key, object);
    } else {
      podEvents.rereadReadersOf(state.storage.put(key, object));
    }
  }

  /** Throws {@link InputException} unless the nodes have all that a policy's cells need. */
  public void check(Policy policy) {
    var unused = policy.cells(state.locked(history::whole));
  }

  /** Applies the policy of a new session, which no missing hardware may keep from starting. */
  public void firstPolicy(Policy policy) {
    state.runLocked(() -> apply(policy, policy.cells(history.whole(), heldCells())));
    logLack(policy, state.locked(history::whole));
  }

  /**
   * Applies an edit, which may change the cells only to what the nodes have. Takes the lock.
   * Changes nothing if it throws {@link InputException}.
   */
  public void policyChanged(Policy policy) {
    state.runLocked(
        () -> {
          List<Node> nodes = history.whole();
          apply(
              policy, policy.cells(nodes, heldCells()).equals(cells) ? cells : policy.cells(nodes));
        });
  }

  private void apply(Policy policy, CellConfig next) {
    policy.applyTo(state.dispatcher, state.queues, next);
    cells = next;
    state.volumes.profileReplaced();
    state.queues.warnings().forEach(Log::warn);
    podEvents.policyChanged(policy);
    state.markChanged();
  }

  /** Follows the nodes or the file that a policy's cells come from. Reads outside the lock. */
  public void refreshCells(Policy policy) {
    List<Node> nodes = state.locked(history::whole);
    CellConfig next = policy.cells(nodes, state.locked(this::heldCells));
    logLack(policy, nodes);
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

  private void logLack(Policy policy, List<Node> nodes) {
    Optional<String> now = policy.lack(nodes);
    now.filter(text -> !text.equals(lack))
        .ifPresent(
            text -> Log.warn("the cells lack hardware, for which their owners wait: " + text));
    lack = now.orElse("");
  }

  /** A pod's annotation counts only until the dispatcher has booked it. */
  private List<HeldCells> heldCells() {
    List<HeldCells> held = new ArrayList<>();
    for (PodState pod : state.pods.values()) {
      Optional<String> tenant = pod.translated.gang().tenant();
      Optional<Placement> placed = tenant.flatMap(unused -> state.dispatcher.placement(pod.key));
      if (placed.isPresent()) {
        state
            .dispatcher
            .record(pod.key)
            .filter(PlacementRecord::guaranteed)
            .ifPresent(
                record ->
                    held.add(
                        HeldCells.of(
                            tenant.orElseThrow(), placed.get().node(), record.cellTypes())));
      } else if (pod.translated.phase() == TranslatedPod.Phase.BOUND) {
        pod.translated.heldCells().ifPresent(held::add);
      }
    }
    return held;
  }
}
