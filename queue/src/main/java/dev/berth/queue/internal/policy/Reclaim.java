package dev.berth.queue.internal.policy;

import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.queue.internal.tree.Guarantee;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.util.function.Predicate;

/*
 * When one queue may take from another. Two leaves are compared where their paths part: on the
 * taker's side that queue must end within its guarantee, and on the giver's side it and every queue
 * down to the leaf must end at or above theirs.
 *
 * So the giver cannot take back: its victim would put it over its guarantee. Nor can anybody take
 * the new gang, whose queue would fall below its own, until that queue borrows free room.
 */
final class Reclaim {
  private Reclaim() {}

  /** Returns the depth of the first queues that two different leaves do not share. */
  private static int fork(QueueNode one, QueueNode other) {
    int depth = 0;
    while (one.path().get(depth).queue().equals(other.path().get(depth).queue())) {
      depth++;
    }
    return depth;
  }

  /** Whether a leaf has a claim on another for pods of this cost, with a discount off its books. */
  static boolean entitled(QueueNode taker, QueueNode giver, Resources cost, Resources discount) {
    return taker.path().get(fork(taker, giver)).covers(cost, discount);
  }

  /** Whether a leaf lies below the queue that gives, where the paths of two others part. */
  static boolean isOnGiversSide(QueueNode leaf, QueueNode taker, QueueNode giver) {
    return leaf.equals(giver) || fork(leaf, giver) > fork(taker, giver);
  }

  /** Whether the giver keeps its guarantees without a pod, and all else that is still to go. */
  static boolean canSpare(QueueNode taker, QueueNode giver, Usage pod, Resources stillBooked) {
    for (int depth = fork(taker, giver); depth < giver.path().size(); depth++) {
      if (!giver.path().get(depth).holdsWithout(pod, stillBooked)) {
        return false;
      }
    }
    return true;
  }

  /** Whether some guarantee on a leaf's path passes the test while a queue beside it borrows. */
  static boolean anyClaim(QueueTree tree, QueueNode taker, Predicate<Guarantee> test) {
    if (!taker.hasGuarantee()) {
      return false;
    }
    QueueNode parent = tree.refreshed();
    for (Guarantee guarantee : taker.path()) {
      if (parent.siblingBorrows(guarantee.queue()) && test.test(guarantee)) {
        return true;
      }
      parent = guarantee.queue();
    }
    return false;
  }
}
