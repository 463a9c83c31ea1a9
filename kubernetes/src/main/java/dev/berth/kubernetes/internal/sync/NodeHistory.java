package dev.berth.kubernetes.internal.sync;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.kubernetes.internal.translate.Nodes;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What nodes had a short while ago. A kubelet or a labeller that restarts takes cards, labels or
 * the whole node away and brings them back, which should change neither cells nor queues' usage.
 */
final class NodeHistory {
  private static final Duration MEMORY = Duration.ofMinutes(10);

  /** A node as it last was whole, as it is now if it exists, and since when the two differ. */
  private record Loss(Node whole, Optional<Node> reported, Instant since) {}

  private final Map<String, Node> intact = new HashMap<>();
  private final Map<String, Loss> losses = new HashMap<>();

  /** Returns the node with its missing cards as failed ones, and with their model. */
  Node put(Node node, Instant now) {
    Loss loss = losses.remove(node.name());
    Node whole = loss == null ? intact.remove(node.name()) : loss.whole;
    Node kept = whole == null ? node : withCardsOf(whole, node);
    if (whole == null
        || (kept.equals(node) && node.labels().keySet().containsAll(whole.labels().keySet()))) {
      intact.put(node.name(), node);
    } else {
      losses.put(
          node.name(),
          new Loss(withLabelsOf(whole, kept), Optional.of(node), loss == null ? now : loss.since));
    }
    return kept;
  }

  void remove(String name, Instant now) {
    Loss loss = losses.get(name);
    Node whole = loss == null ? intact.remove(name) : loss.whole;
    if (whole != null) {
      losses.put(name, new Loss(whole, Optional.empty(), now));
    }
  }

  /** Takes old losses to be for good, and returns their nodes as those report themselves. */
  List<Node> expire(Instant now) {
    List<Loss> old =
        losses.values().stream().filter(loss -> !now.isBefore(loss.since.plus(MEMORY))).toList();
    old.forEach(loss -> losses.remove(loss.whole.name()));
    return old.stream().flatMap(loss -> loss.reported.stream()).toList();
  }

  /** The nodes with all that they have lately lost, deleted ones included. */
  List<Node> whole() {
    return Stream.concat(intact.values().stream(), losses.values().stream().map(Loss::whole))
        .toList();
  }

  private static Node withCardsOf(Node whole, Node node) {
    if (whole.gpus().isEmpty() || whole.gpus().equals(node.gpus())) {
      return node;
    }
    Gpu before = whole.gpus().get(0);
    if (node.gpus().stream()
        .anyMatch(card -> Nodes.isModel(card.model()) && !card.model().equals(before.model()))) {
      return node;
    }
    Node.Builder kept = node.toBuilder();
    whole.gpus().forEach(card -> kept.gpu(card.withHealthy(false)));
    for (Gpu card : node.gpus()) {
      kept.gpu(
          Gpu.of(card.index(), before.model())
              .withMemory(card.memory() > 0 ? card.memory() : before.memory())
              .withMig(card.mig())
              .withHealthy(card.healthy()));
    }
    return kept.build();
  }

  private static Node withLabelsOf(Node whole, Node node) {
    return node.toBuilder().labels(whole.labels()).labels(node.labels()).build();
  }
}
