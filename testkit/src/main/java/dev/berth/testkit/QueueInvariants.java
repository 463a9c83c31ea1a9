package dev.berth.testkit;

import dev.berth.testkit.internal.oracle.QueueRules;

/**
 * What must be true of queues after any {@link Host#dispatch}. No start passes a maximum. Priority
 * evicts only within a queue. A reclaim leaves the preemptor's queue within its guarantee, and
 * takes only borrowers. A queue's minimum run time is kept, and holds are no part of its usage. It
 * works from the actions and the snapshots, and throws {@link AssertionError}.
 */
public final class QueueInvariants {
  private QueueInvariants() {}

  /**
   * Checks every action of a host's latest turn against its queues.
   *
   * @throws IllegalArgumentException if {@link Host#of} was given no queues
   */
  public static void assertAll(Host host, Turn turn) {
    if (host.queues().isEmpty()) {
      throw new IllegalArgumentException(
          "the host knows of no queues to check; give them to Host.of(builder, cells, queues)");
    }
    QueueRules.check(turn.trace);
    QueueRules.checkUsage(turn.trace, host.dispatcher(), host.queues().orElseThrow().usage());
  }
}
