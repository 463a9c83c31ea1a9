package dev.berth.gang.internal.placement;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Copies nodes and the pods that stay to a second cluster, which tells what could ever fit. */
record EmptyClusterMirror(ClusterState copy, Predicate<Allocation> stays)
    implements LedgerListener {
  @Override
  public void added(Allocation allocation, NodeState node) {
    if (stays.test(allocation) && !allocation.isReserved()) {
      change(ledger -> ledger.put(allocation.ownedBy(null).chargedTo(null)));
    }
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    if (stays.test(allocation)) {
      change(ledger -> ledger.remove(allocation.name()));
    }
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    if (after.known()) {
      change(ledger -> ledger.putNode(after.node()));
    } else {
      change(ledger -> ledger.removeNode(after.name()));
    }
  }

  private void change(Consumer<Ledger> change) {
    try (Transaction transaction = copy.ledger().begin()) {
      change.accept(copy.ledger());
      transaction.commit();
    }
  }
}
