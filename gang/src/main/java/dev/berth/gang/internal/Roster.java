package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Account;
import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import java.util.SortedSet;
import java.util.TreeSet;

/** The account of how many members each job has, and of which pods are leaving or reserved. */
final class Roster implements Account {
  private final SortedSet<String> leaving = new TreeSet<>();
  private int borrowers;

  /** Terminating pods, by name. */
  SortedSet<String> leaving() {
    return leaving;
  }

  /** Whether any pod that could be evicted holds room without a guarantee. */
  boolean hasBorrowers() {
    return borrowers > 0;
  }

  @Override
  public void added(Holding holding, NodeState node) {
    count(holding, 1);
  }

  @Override
  public void removed(Holding holding, NodeState node) {
    count(holding, -1);
  }

  private void count(Holding holding, int change) {
    if (holding.state() == Placement.State.TERMINATING) {
      if (holding.owner() instanceof Job job) {
        job.leaving += change;
      }
      if (change > 0) {
        leaving.add(holding.name());
      } else {
        leaving.remove(holding.name());
      }
    } else if (holding.owner() instanceof Job job) {
      borrowers += holding.charge() == null && !holding.pod().kind().permanent() ? change : 0;
      if (holding.state() != Placement.State.RESERVED) {
        job.countLive(holding.name(), change);
      }
    }
  }
}
