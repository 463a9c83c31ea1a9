package dev.berth.gang.internal.state;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Relocation;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.internal.placement.ExclusiveDomains;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.gang.internal.policy.UsageListener;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Passes the ledger's changes on to a policy, which never sees the ledger. */
final class UsageFeed implements LedgerListener {
  private final UsageListener policy;
  private final ClosedCards closed;

  // By pod. They follow the changes as told, since a replay sees a ledger that is complete already.
  private final Map<String, Allocation> leaving = new HashMap<>();
  private final Map<String, Allocation> destinations = new HashMap<>();

  private UsageFeed(ClusterState cluster, UsageListener policy) {
    this.policy = policy;
    closed = new ClosedCards(cluster, policy);
  }

  static @Nullable UsageFeed to(ClusterState cluster, @Nullable UsageListener policy) {
    return policy == null ? null : new UsageFeed(cluster, policy);
  }

  @Override
  public void added(Allocation allocation, NodeState node) {
    charge(allocation, 1);
  }

  /** Held room overlaps running pods, and is promised to nobody. */
  private static boolean counts(Allocation allocation) {
    return allocation.owner() instanceof Job job && !(allocation.isReserved() && job.hasHold());
  }

  @Override
  public void removed(Allocation allocation, NodeState node) {
    charge(allocation, -1);
  }

  private void charge(Allocation allocation, int sign) {
    if (!counts(allocation)) {
      return;
    }
    policy.usageChanged(Job.usageOf(allocation), sign);
    if (ExclusiveDomains.claims(allocation)) {
      closed.podChanged(allocation, sign);
    }
    if (allocation.isTerminating()) {
      pair(allocation.name(), allocation, leaving, destinations, sign);
    } else if (allocation.isReserved()) {
      String pod = Relocation.podOf(allocation);
      if (pod != null) {
        pair(pod, allocation, destinations, leaving, sign);
      }
    }
  }

  /** A moving pod never runs in both places, so it counts once. */
  private void pair(
      String pod,
      Allocation half,
      Map<String, Allocation> own,
      Map<String, Allocation> others,
      int sign) {
    if (sign > 0) {
      own.put(pod, half);
    } else {
      own.remove(pod);
    }
    Allocation other = others.get(pod);
    if (other != null && Job.owning(other).equals(half.owner())) {
      Resources cost = Job.usageOf(half).cost();
      Resources twice = cost.minus(cost.minus(Job.usageOf(other).cost()));
      policy.usageChanged(
          new Usage(Job.owning(half).spec(), twice, Placement.State.TERMINATING, half.permanent()),
          -sign);
    }
  }

  /** The ledger finds the feed of a policy by equality. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof UsageFeed that && policy.equals(that.policy);
  }

  @Override
  public int hashCode() {
    return policy.hashCode();
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    closed.rechargeAll();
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

  @Override
  public void regrouped() {
    closed.rechargeAll();
  }
}
