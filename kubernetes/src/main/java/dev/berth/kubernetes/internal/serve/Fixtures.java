package dev.berth.kubernetes.internal.serve;

import static java.util.Objects.requireNonNullElse;

import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.NodeView;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.translate.Budgets;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Nodes;
import dev.berth.kubernetes.internal.translate.PodGroupRef;
import dev.berth.topology.CellConfig;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Feeds everything but pods to the dispatcher: nodes, budgets, namespaces, PodGroups, policy. */
final class Fixtures {
  private final Books books;
  private final Feed feed;

  /** Kubelets report often, and mostly nothing that matters here. */
  private final Map<String, Node> nodes = new HashMap<>();

  private CellConfig cells = CellConfig.none();

  Fixtures(Books books, Feed feed) {
    this.books = books;
    this.feed = feed;
  }

  void nodeChanged(io.fabric8.kubernetes.api.model.Node source) {
    Node node = Nodes.translate(source);
    if (!node.equals(nodes.put(node.name(), node))) {
      books.dispatcher.putNode(node);
      books.easedAt.put(node.name(), books.now());
      books.changed = true;
    }
  }

  void nodeDeleted(HasMetadata source) {
    String name = source.getMetadata().getName();
    nodes.remove(name);
    books.easedAt.remove(name);
    // Its pods exist until they are collected, and run on if the node registers again.
    for (Placement lost : books.dispatcher.removeNode(name)) {
      Tracked pod = books.pods.get(lost.pod().name());
      if (pod != null) {
        feed.resubmit(pod);
      }
    }
    books.changed = true;
  }

  void budgetChanged(PodDisruptionBudget source) {
    books.dispatcher.putBudget(Budgets.translate(source));
    books.changed = true;
  }

  void budgetDeleted(PodDisruptionBudget source) {
    books.dispatcher.removeBudget(Budgets.translate(source).name());
    books.changed = true;
  }

  void namespaceChanged(Namespace source) {
    String name = source.getMetadata().getName();
    if (feed.reader.putNamespace(
        name, requireNonNullElse(source.getMetadata().getLabels(), Map.of()))) {
      books.pods.values().stream()
          .filter(pod -> pod.calls.namespace().equals(name))
          .forEach(feed::reread);
    }
  }

  void namespaceDeleted(Namespace source) {
    feed.reader.putNamespace(source.getMetadata().getName(), Map.of());
  }

  /** Null stands for a PodGroup that has been deleted. */
  void podGroupChanged(PodGroupRef reference, @Nullable GenericKubernetesResource group) {
    if (feed.reader.putPodGroup(reference, group)) {
      Crew crew = books.crews.get(Names.inNamespace(reference.namespace(), reference.name()));
      if (crew != null) {
        List.copyOf(crew.members).forEach(feed::reread);
      }
    }
  }

  List<Node> nodes() {
    return books.dispatcher.snapshot().nodes().stream().map(NodeView::node).toList();
  }

  void policyChanged(Policy policy) {
    policy.applyTo(books.dispatcher, books.queues);
    cells = policy.cells(nodes());
    feed.policyChanged(policy);
    books.changed = true;
  }

  /** Returns whether they differ from those in force. */
  boolean putCells(Policy policy, CellConfig next) {
    if (next.equals(cells)) {
      return false;
    }
    cells = next;
    books.dispatcher.setCells(next);
    feed.policyChanged(policy);
    books.changed = true;
    return true;
  }
}
