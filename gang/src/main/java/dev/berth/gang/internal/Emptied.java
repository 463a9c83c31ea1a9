package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Placement;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A second ledger with the same nodes and only their permanent pods, to tell what can never fit.
 */
final class Emptied implements LedgerListener {
  private final Workspace real;
  private @Nullable Workspace copy;

  Emptied(Workspace real) {
    this.real = real;
  }

  /** Drops the copy after a change of settings. It is made again when next needed. */
  void forget() {
    real.ledger.close(this);
    copy = null;
  }

  /** Makes the copy if need be. It follows the ledger from then on. */
  Workspace space() {
    if (copy == null) {
      copy = new Workspace(real.engine.profile());
      copy.setCells(real.cells.config());
      copy.levels.configure(real.levels.labels(), copy.cells);
      real.ledger.open(this);
    }
    return copy;
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    if (allocation.pod().kind().permanent() && allocation.state() != Placement.State.RESERVED) {
      change(ledger -> ledger.put(allocation.ownedBy(null).chargedTo(null)));
    }
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    if (allocation.pod().kind().permanent()) {
      change(ledger -> ledger.remove(allocation.name()));
    }
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    change(
        ledger -> {
          if (after.known()) {
            ledger.putNode(after.node());
          } else {
            ledger.removeNode(after.name());
          }
        });
  }

  private void change(Consumer<Ledger> change) {
    Ledger ledger = requireNonNull(copy).ledger;
    try (Transaction transaction = ledger.begin()) {
      change.accept(ledger);
      transaction.commit();
    }
  }
}
