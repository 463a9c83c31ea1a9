package dev.berth.queue.internal.policy;

import dev.berth.core.model.Pod;
import dev.berth.gang.internal.policy.QueueOrder;
import dev.berth.gang.model.Gang;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * Serves daemons, then queues under their guarantee, then the others by weighted dominant share.
 */
public record FairShareOrder(QueueTree tree) implements QueueOrder {
  /** Which of two siblings is served first. */
  public static final Comparator<QueueNode> SIBLINGS =
      Comparator.<QueueNode>comparingDouble(queue -> Math.min(1, queue.filled()))
          .thenComparingDouble(queue -> queue.dominantShare() / queue.spec().weight())
          // A cluster that has nothing yet gives no shares, and its demand must still be divided.
          .thenComparingDouble(queue -> queue.size() / queue.spec().weight())
          .thenComparingInt(QueueNode::position);

  /** Where daemons without a queue wait. No configured queue can have this name. */
  private static final String DAEMONS = ".daemons";

  @Override
  public String queueOf(Gang gang) {
    boolean daemons =
        gang.queue().isEmpty()
            && !gang.members().isEmpty()
            && gang.members().stream().allMatch(member -> member.pod().kind() == Pod.Kind.DAEMON);
    return daemons ? DAEMONS : tree.leaf(gang.queue()).name();
  }

  @Override
  public List<String> sort(Collection<String> queues) {
    if (queues.size() == 1) {
      return List.copyOf(queues);
    }
    List<String> first = new ArrayList<>(queues.size());
    List<String> rest = new ArrayList<>(queues.size());
    if (queues.contains(DAEMONS)) {
      first.add(DAEMONS);
    }
    collect(tree.refreshed(), queues, first, rest);
    first.addAll(rest);
    return first;
  }

  /** A leaf goes into {@code first} if it or an ancestor is under its guarantee. */
  private static void collect(
      QueueNode parent, Collection<String> wanted, List<String> first, List<String> rest) {
    for (QueueNode child : parent.children()) {
      List<String> into = child.filled() < 1 ? first : rest;
      if (!child.children().isEmpty()) {
        collect(child, wanted, first, into);
      } else if (wanted.contains(child.name())) {
        into.add(child.name());
      }
    }
  }
}
