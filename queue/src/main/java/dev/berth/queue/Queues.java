package dev.berth.queue;

import static dev.berth.core.internal.text.Arguments.requireNoNulls;

import dev.berth.gang.model.Sharing;
import java.time.Duration;
import java.util.List;

/**
 * The queues of one dispatcher: give them to {@code Dispatcher.Builder.queues}, and keep them to
 * change the tree or to ask for usage and demand.
 *
 * <p>Queues under their guarantee are served first, the emptiest first. Then siblings go by their
 * dominant share of the cluster over their weight, and ties by the order given. Priority evicts
 * within a queue. Across queues only reclaim does: a queue that would stay within its guarantee
 * takes from those that are over theirs.
 *
 * <p>A gang that names no queue waits in an unlimited one without a guarantee, and so does every
 * gang while there are no queues. Thread-safe: calls take turns on the dispatcher's lock. Every
 * instance method throws {@link IllegalStateException} until the dispatcher is built. Berth
 * implements this interface; users only call it.
 */
public interface Queues extends Sharing {
  /** See {@link #of(List)}. */
  static Queues of(Queue... topLevel) {
    requireNoNulls(topLevel, "topLevel");
    return of(List.of(topLevel));
  }

  /**
   * Returns queues for one dispatcher.
   *
   * @throws IllegalArgumentException if two have one name, or there are too many
   */
  static Queues of(List<Queue> topLevel) {
    requireNoNulls(topLevel, "topLevel");
    return new LiveQueues(topLevel);
  }

  /**
   * Replaces the tree, in time linear in pods and queues. No pod stops for a lowered maximum. At
   * the next dispatch, waiting pods of a queue that is gone are rejected; its running pods stay,
   * without a guarantee of their own, and count against the ancestors that remain.
   */
  void update(List<Queue> topLevel);

  /**
   * Makes the order of queues and of users, and fair shares, count past usage besides the present.
   * Usage counts half as much after this time, which is one second to 100 years. The history is
   * part of the stored state.
   */
  default void setUsageHalfLife(Duration halfLife) {
    throw new UnsupportedOperationException();
  }

  /** Goes back to the default, present usage alone. The next dispatch forgets the history. */
  default void clearUsageHalfLife() {}

  /**
   * Lets each queue reclaim up to its weighted fair share of the cards, where that is more than its
   * guarantee. Off by default.
   */
  default void setReclaimFairShare(boolean value) {
    throw new UnsupportedOperationException();
  }

  /**
   * Returns a line for each guarantee or maximum on a resource or card model that no node has, with
   * the likely name. Takes time linear in nodes and queues.
   */
  default List<String> warnings() {
    return List.of();
  }

  /**
   * Returns every queue's usage, parents before their children, and last that of the gangs without
   * a queue, under the empty name. Takes time linear in gangs and queues.
   */
  List<QueueUsage> usage();

  /**
   * Returns the waiting pods that new nodes would help, as far as maximums allow. It changes
   * nothing, and costs about one search for each waiting gang.
   */
  Demand demand();

  /**
   * Returns nodes on which the {@link #demand} would start, proved by dispatching to rest with all
   * of them present, holds and evictions included. For each gang it takes the template that adds
   * the fewest cards, then the least cpu and memory, and then the earliest; the whole need not be
   * the cheapest possible. It changes nothing. Each trial costs about as much as a dispatch that
   * has to judge every waiting gang afresh; it usually takes a few, and stops adding nodes after
   * 64.
   *
   * @throws IllegalArgumentException if two templates have one name, or there are over 1,000
   */
  NodeProposal propose(List<NodeTemplate> templates);
}
