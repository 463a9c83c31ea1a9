package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.TreeMultiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import java.util.Collection;
import java.util.SortedSet;
import java.util.TreeSet;

/** The account of how many members each job has, and of which pods are leaving or reserved. */
final class Roster implements LedgerListener {
  private final SortedSet<String> leaving = new TreeSet<>();
  private final TreeMultiset<Integer> priorities = TreeMultiset.create();
  private final Holders holders = new Holders();
  private int borrowers;

  /** The jobs that have live or reserved members, the first submitted first. */
  Collection<Job> holders() {
    return holders.inOrder();
  }

  /** Terminating pods, by name. */
  SortedSet<String> leaving() {
    return leaving;
  }

  /** Whether any pod that could be evicted holds room without a guarantee. */
  boolean hasBorrowers() {
    return borrowers > 0;
  }

  /** Whether any pod that could be evicted is of a gang with a lower priority. */
  boolean hasPriorityBelow(int priority) {
    return !priorities.isEmpty() && requireNonNull(priorities.elementSet().first()) < priority;
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    count(allocation, 1);
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    count(allocation, -1);
  }

  private void count(Allocation allocation, int change) {
    if (allocation.state() == Placement.State.TERMINATING) {
      if (allocation.owner() instanceof Job job) {
        job.leaving += change;
      }
      if (change > 0) {
        leaving.add(allocation.name());
      } else {
        leaving.remove(allocation.name());
      }
    } else if (allocation.owner() instanceof Job job) {
      if (!allocation.permanent()) {
        borrowers += allocation.charge() == null ? change : 0;
        priorities.setCount(job.priority(), priorities.count(job.priority()) + change);
      }
      if (allocation.state() == Placement.State.RESERVED) {
        job.reserved += change;
      } else {
        job.countLive(allocation.name(), change);
      }
      if (job.live + job.reserved == 0) {
        holders.dropOne();
      } else if (change > 0 && job.live + job.reserved == 1) {
        holders.add(job);
      }
    }
  }
}
