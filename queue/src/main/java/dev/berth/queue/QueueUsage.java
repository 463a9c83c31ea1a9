package dev.berth.queue;

import dev.berth.core.model.Resources;

/** Where a queue stood at one moment, with those below it. Immutable; users only read it. */
public interface QueueUsage {
  /** The full name. Empty for the queue of gangs that name none. */
  String name();

  /** As stated, and for a parent's unlisted resources the sum of its children's. */
  Resources guaranteed();

  /**
   * What it may reclaim: its guarantee, with the cards raised to its share at the last dispatch if
   * queues {@linkplain Queues#setReclaimFairShare reclaim fair shares}.
   */
  default Resources reclaimable() {
    return guaranteed();
  }

  /** Its own maximum, as stated. */
  Resources max();

  /**
   * Reserved, starting, running and terminating pods. Room that passes from one of its pods to
   * another counts once, as does a part of its maximum, and so does a pod that moves.
   */
  Resources used();

  /** How many pods hold nothing yet. */
  int waitingPods();

  /** The largest fraction of any of the cluster's resources that its staying pods hold. */
  double dominantShare();

  /**
   * The fraction of the cluster that weights alone would give it, among the queues that have pods,
   * placed or waiting. Zero if it has none.
   */
  double fairShare();
}
