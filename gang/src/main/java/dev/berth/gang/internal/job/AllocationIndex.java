package dev.berth.gang.internal.job;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** Follows the ledger, to tell quickly which jobs hold room and which pods could be evicted. */
public final class AllocationIndex implements LedgerListener {
  private final SortedSet<String> terminating = new TreeSet<>();
  private final NavigableMap<Integer, Integer> priorities = new TreeMap<>();
  private final AllocatedJobs allocatedJobs = new AllocatedJobs();
  private int borrowers;

  /** The jobs that have live or reserved members, the first submitted first. */
  public Collection<Job> allocatedJobs() {
    return allocatedJobs.inOrder();
  }

  SortedSet<String> terminating() {
    return terminating;
  }

  public boolean anyTerminating() {
    return !terminating.isEmpty();
  }

  /** Whether any pod that could be evicted holds room without a guarantee. */
  public boolean hasBorrowers() {
    return borrowers > 0;
  }

  /** Whether any pod that could be evicted is of a gang with a lower priority. */
  public boolean hasPriorityBelow(int priority) {
    return !priorities.isEmpty() && priorities.firstKey() < priority;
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
    if (!(allocation.owner() instanceof Job job)) {
      return;
    }
    TaskCounts counts = job.counts();
    if (allocation.isTerminating()) {
      counts.terminating += change;
      if (change > 0) {
        terminating.add(allocation.name());
      } else {
        terminating.remove(allocation.name());
      }
      return;
    }
    if (!allocation.permanent()) {
      borrowers += allocation.charge() == null ? change : 0;
      priorities.merge(
          job.priority(), change, (count, more) -> count + more == 0 ? null : count + more);
    }
    if (allocation.isReserved()) {
      counts.reserved += change;
    } else {
      counts.live += change;
      counts.starting += allocation.state() == Placement.State.STARTING ? change : 0;
      counts.liveGpu += change * allocation.gpuCost();
      counts.liveByRole.merge(job.task(allocation.name()).role(), change, Integer::sum);
    }
    if (counts.allocated() == 0) {
      allocatedJobs.dropOne();
    } else if (change > 0 && counts.allocated() == 1) {
      allocatedJobs.add(job);
    }
  }
}
