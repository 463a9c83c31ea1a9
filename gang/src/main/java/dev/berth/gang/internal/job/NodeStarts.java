package dev.berth.gang.internal.job;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.undo.UndoableMap;

/** How the latest start on each node went, which tells a broken node from a broken job. */
final class NodeStarts {
  private final Ledger ledger;

  /** By node, the job whose start failed there, while none has been confirmed since. */
  private final UndoableMap<String, String> lastFailed;

  NodeStarts(Ledger ledger) {
    this.ledger = ledger;
    lastFailed = new UndoableMap<>(ledger);
  }

  void confirmed(String node) {
    lastFailed.remove(node);
  }

  /** Notes a failure, and returns whether the start before it there was another job's failure. */
  boolean failedAfterAnother(String node, Job job) {
    String before = lastFailed.get(node);
    lastFailed.put(node, job.name());
    if (lastFailed.size() > 2 * ledger.nodes().size()) {
      lastFailed.keys().stream()
          .filter(name -> ledger.node(name) == null)
          .forEach(lastFailed::remove);
    }
    return before != null && !before.equals(job.name());
  }
}
