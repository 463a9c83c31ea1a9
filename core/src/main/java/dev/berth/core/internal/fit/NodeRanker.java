package dev.berth.core.internal.fit;

import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;

/** Limits and orders the nodes and cards of one search, for cells and gangs. */
public interface NodeRanker {
  int REFUSED = -1;
  int MAX_RANK = (1 << 15) - 1;
  long ALL_GPUS = -1;

  /**
   * Covers everything but the pod's requests and the node, like a plugin's key. Whatever else a
   * node's rank depends on must be reported with {@link Ledger#touch}.
   */
  Object key();

  /**
   * Ranks a node that has room. A higher rank wins whatever the scores. Unless it is {@link
   * #REFUSED}, the pod's claims fit within {@link #allowedGpus}.
   */
  int rank(NodeState node);

  /** The cards, as bits, among which the pod's are chosen on a node that was not refused. */
  long allowedGpus(NodeState node);

  /** The most thousandths of cards that the pod's devices may cost. */
  default long mostDeviceCost() {
    return Long.MAX_VALUE;
  }

  /** Says why a node was refused. */
  Reason reason(NodeState node);
}
