package dev.berth.queue.internal.policy;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.QueueOrder;
import dev.berth.gang.model.Gang;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import dev.berth.queue.internal.tree.ResourceSum;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Serves daemons, then queues under their guarantee, then the others by weighted dominant share,
 * present and past together.
 */
public record FairShareOrder(QueueTree tree) implements QueueOrder {
  /** Which of two siblings is served first. */
  public static final Comparator<QueueNode> SIBLINGS = FairShareOrder::compareSiblings;

  /** Where daemons without a queue wait. No configured queue can have this name. */
  private static final String DAEMONS = ".daemons";

  private static int compareSiblings(QueueNode one, QueueNode other) {
    int order = Double.compare(Math.min(1, one.filled()), Math.min(1, other.filled()));
    order =
        order != 0
            ? order
            : Double.compare(
                (one.dominantShare() + one.pastShare()) / one.spec().weight(),
                (other.dominantShare() + other.pastShare()) / other.spec().weight());
    // A cluster that has nothing yet gives no shares, and its demand must still be divided.
    order =
        order != 0
            ? order
            : Double.compare(
                one.size() / one.spec().weight(), other.size() / other.spec().weight());
    return order != 0 ? order : Integer.compare(one.position(), other.position());
  }

  @Override
  public String queueOf(Gang gang) {
    boolean daemons =
        gang.queue().isEmpty()
            && !gang.members().isEmpty()
            && gang.members().stream().allMatch(member -> member.pod().kind() == Pod.Kind.DAEMON);
    return daemons ? DAEMONS : tree.leaf(gang.queue()).name();
  }

  @Override
  public boolean sharesAmongUsers(String queue) {
    return tree.named().containsKey(queue);
  }

  /** Gangs without a user count as one user's. */
  @Override
  public double shareOf(String queue, String user) {
    QueueNode leaf = tree.leaf(queue);
    if (!user.isEmpty()) {
      return tree.presentShare(leaf, user) + tree.pastShare(leaf, user);
    }
    double share = leaf.staying().dominantShareOf(tree.cluster()) + tree.pastShare(leaf, "");
    for (String other : new TreeSet<>(leaf.users())) {
      share -= shareOf(queue, other);
    }
    return Math.max(0, share);
  }

  @Override
  public double shareOf(Resources amounts) {
    ResourceSum sum = new ResourceSum();
    sum.add(amounts, 1);
    return sum.dominantShareOf(tree.cluster());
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

  @Override
  public String first(Collection<String> queues) {
    if (queues.size() == 1 || queues.contains(DAEMONS)) {
      return sort(queues).get(0);
    }
    QueueNode root = tree.refreshed();
    String owed = root.anyUnderGuarantee() ? first(root, queues, true) : null;
    return owed != null ? owed : requireNonNull(first(root, queues, false));
  }

  /**
   * With {@code owedOnly}, only a leaf counts that is under its guarantee, or whose ancestor is.
   */
  private static @Nullable String first(
      QueueNode parent, Collection<String> wanted, boolean owedOnly) {
    for (QueueNode child : parent.children()) {
      if (owedOnly && !child.anyUnderGuarantee()) {
        continue;
      }
      String found =
          !child.children().isEmpty()
              ? first(child, wanted, owedOnly && child.filled() >= 1)
              : wanted.contains(child.name()) ? child.name() : null;
      if (found != null) {
        return found;
      }
    }
    return null;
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
