package dev.berth.queue.internal.policy;

import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.PreemptionPolicy;
import dev.berth.gang.internal.policy.Usage;
import dev.berth.gang.model.EvictionReason;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Priority evicts within a queue. Across queues only {@link Reclaim} does. */
public record QueuePreemption(QueueTree tree) implements PreemptionPolicy {
  @Override
  public @Nullable EvictionReason right(JobView preemptor, Resources wanted, JobView victim) {
    QueueNode taker = tree.leaf(preemptor);
    QueueNode giver = tree.leaf(victim);
    if (taker.equals(giver)) {
      return preemptor.priority() > victim.priority() ? EvictionReason.PRIORITY : null;
    }
    // Evicting its own lower priorities may be what brings it within its guarantee.
    return taker.hasGuarantee()
            && (Reclaim.entitled(taker, giver, wanted, Resources.none())
                || Reclaim.entitled(
                    taker,
                    giver,
                    wanted,
                    taker.heldBelow(preemptor.priority()).plus(heldBy(preemptor))))
        ? EvictionReason.RECLAIM
        : null;
  }

  @Override
  public boolean outranks(JobView preemptor, JobView victim) {
    return preemptor.priority() > victim.priority()
        && tree.leaf(preemptor).equals(tree.leaf(victim));
  }

  @Override
  public boolean allowsCandidate(JobView preemptor, List<Usage> pods) {
    return guaranteesHold(tree.leaf(preemptor), pods, Usage.total(pods));
  }

  @Override
  public boolean allowsVictims(JobView preemptor, Resources wanted, Supplier<List<Usage>> victims) {
    QueueNode taker = tree.leaf(preemptor);
    if (!taker.hasGuarantee()) {
      return true;
    }
    List<Usage> taken = victims.get();
    return guaranteesHold(taker, taken, Resources.none())
        && (entitled(taker, taken, wanted, Resources.none())
            || entitled(taker, taken, wanted, heldBy(preemptor)));
  }

  @Override
  public boolean allowsPlan(JobView preemptor, List<Usage> placed, List<Usage> victims) {
    QueueNode taker = tree.leaf(preemptor);
    Resources cost = Usage.total(placed);
    return guaranteesHold(taker, victims, Resources.none()) && entitled(taker, victims, cost, cost);
  }

  @Override
  public boolean countsTowardsGuarantee(String queue, JobView preemptor, JobView victim) {
    QueueNode taker = tree.leaf(preemptor);
    QueueNode giver = tree.leaf(victim);
    return giver.hasGuarantee()
        && !taker.equals(giver)
        && Reclaim.isOnGiversSide(tree.leaf(queue), taker, giver);
  }

  @Override
  public boolean mayEvictAny(String queue, int priority) {
    QueueNode leaf = tree.leaf(queue);
    return leaf.hasPriorityBelow(priority)
        || Reclaim.anyClaim(tree, leaf, guarantee -> guarantee.hasRoom(Resources.none()));
  }

  @Override
  public boolean mayEvictAny(JobView job, Resources wanted) {
    QueueNode leaf = tree.leaf(job);
    return leaf.hasPriorityBelow(job.priority())
        || Reclaim.anyClaim(tree, leaf, guarantee -> guarantee.covers(wanted, Resources.none()));
  }

  @Override
  public boolean evictsOnlyLowerPriority() {
    return !tree.anyGuarantee();
  }

  @Override
  public long rightsVersion(String queue, int priority) {
    QueueNode leaf = tree.leaf(queue);
    Resources lower = leaf.hasGuarantee() ? leaf.heldBelow(priority) : Resources.none();
    return Reclaim.anyClaim(tree, leaf, guarantee -> guarantee.hasRoom(lower))
        ? tree.fingerprint()
        : 0;
  }

  /** A trial may have booked some of the members that are wanted. */
  private static Resources heldBy(JobView job) {
    return Usage.total(job.liveUsage());
  }

  private boolean guaranteesHold(QueueNode taker, List<Usage> victims, Resources stillBooked) {
    for (Usage victim : victims) {
      QueueNode giver = tree.leaf(victim.gang().queue());
      if (!giver.equals(taker) && !Reclaim.canSpare(taker, giver, victim, stillBooked)) {
        return false;
      }
    }
    return true;
  }

  private boolean entitled(
      QueueNode taker, List<Usage> victims, Resources cost, Resources discount) {
    for (Usage victim : victims) {
      QueueNode giver = tree.leaf(victim.gang().queue());
      if (!giver.equals(taker) && !Reclaim.entitled(taker, giver, cost, discount)) {
        return false;
      }
    }
    return true;
  }
}
