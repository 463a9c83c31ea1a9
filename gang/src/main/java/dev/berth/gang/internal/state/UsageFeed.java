package dev.berth.gang.internal.state;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.policy.UsageListener;
import org.jspecify.annotations.Nullable;

/** Passes the ledger's changes on to a policy, which never sees the ledger. */
record UsageFeed(UsageListener policy) implements LedgerListener {
  static @Nullable UsageFeed to(@Nullable UsageListener policy) {
    return policy == null ? null : new UsageFeed(policy);
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    if (counts(allocation)) {
      policy.usageChanged(Job.usageOf(allocation), 1);
    }
  }

  /** Held room overlaps running pods, and is promised to nobody. */
  private static boolean counts(Allocation allocation) {
    return allocation.owner() instanceof Job job && !(allocation.isReserved() && job.hasHold());
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    if (counts(allocation)) {
      policy.usageChanged(Job.usageOf(allocation), -1);
    }
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    if (before.known() == after.known()
        && before.node().allocatable().equals(after.node().allocatable())) {
      return;
    }
    if (before.known()) {
      policy.capacityChanged(before.node().allocatable(), -1);
    }
    if (after.known()) {
      policy.capacityChanged(after.node().allocatable(), 1);
    }
  }
}
