package dev.berth.queue.internal.policy;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.text.Spelling;
import dev.berth.core.model.Pod;
import dev.berth.queue.internal.tree.Guarantee;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks the queue that a gang names. */
final class QueueValidator {
  private static final int MAX_SUGGESTIONS = 8;

  private QueueValidator() {}

  /** Returns why these pods may not use a queue, or null. */
  static @Nullable Reason rejection(QueueTree tree, String name, List<Pod> pods) {
    if (tree.named().isEmpty()) {
      return null;
    }
    if (name.isEmpty()) {
      List<String> choices = tree.queuesFor(pods);
      return choices.size() < 2
          ? null
          : Reason.of(
              ReasonCode.INVALID_REQUEST,
              pods.get(0).namespace(),
              "no queue is named, and several list namespace \"%s\"; use %s"
                  .formatted(pods.get(0).namespace(), oneOf(choices)));
    }
    QueueNode queue = tree.named().get(name);
    if (queue == null) {
      return invalid(name, "is not known; use " + oneOf(likely(tree, name)));
    }
    if (!queue.children().isEmpty()) {
      List<String> below = leaves(tree).filter(leaf -> leaf.startsWith(name + ".")).toList();
      return invalid(name, "has queues below it and takes no gangs; use " + oneOf(below));
    }
    for (Guarantee level : queue.path()) {
      Set<String> allowed = level.queue().spec().namespaces();
      for (Pod pod : allowed.isEmpty() ? List.<Pod>of() : pods) {
        if (!allowed.contains(pod.namespace())) {
          return invalid(
              level.queue().name(),
              "is not open to namespace \"%s\" of pod \"%s\"; use another queue, or namespace %s"
                  .formatted(pod.namespace(), pod.name(), oneOf(List.copyOf(allowed))));
        }
      }
    }
    return null;
  }

  private static Reason invalid(String queue, String fault) {
    return Reason.of(ReasonCode.INVALID_REQUEST, queue, "queue \"" + queue + "\" " + fault);
  }

  private static Stream<String> leaves(QueueTree tree) {
    return tree.named().values().stream().filter(q -> q.children().isEmpty()).map(QueueNode::name);
  }

  /** The leaves with the same last part, or else the one that is spelt most alike, or else all. */
  private static List<String> likely(QueueTree tree, String name) {
    String typed = name.strip().replace('/', '.');
    String last = typed.substring(typed.lastIndexOf('.') + 1);
    List<String> all = leaves(tree).toList();
    List<String> same =
        leaves(tree).filter(leaf -> tree.leaf(leaf).spec().name().equalsIgnoreCase(last)).toList();
    List<String> choices = same.isEmpty() ? all : same;
    return Spelling.closest(typed, choices).map(List::of).orElse(choices);
  }

  private static String oneOf(List<String> names) {
    String shown =
        names.stream()
            .limit(MAX_SUGGESTIONS)
            .map(name -> "\"" + name + "\"")
            .collect(Collectors.joining(" or "));
    int more = names.size() - MAX_SUGGESTIONS;
    return more > 0 ? shown + " or one of " + more + " more" : shown;
  }
}
