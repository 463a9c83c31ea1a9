package dev.berth.core.internal.ledger;

/**
 * State that follows the ledger. It is told of every change after the fact, and of an undo as the
 * reverse change, so it must depend only on the present nodes and allocations. It never throws.
 */
public interface LedgerListener {
  default void added(Allocation allocation, NodeState node) {}

  default void removed(Allocation allocation, NodeState node) {}

  /** The node was added, changed or removed, with the same allocations on both sides. */
  default void nodeChanged(NodeState before, NodeState after) {}

  /** The gaps that removed nodes left were closed, outside any transaction. */
  default void slotsMoved() {}

  /** The same nodes now lie in other domains. */
  default void regrouped() {}
}
