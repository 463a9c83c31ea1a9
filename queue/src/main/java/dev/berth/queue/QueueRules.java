package dev.berth.queue;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.Ask;
import dev.berth.gang.internal.Job;
import dev.berth.gang.internal.Office;
import dev.berth.gang.internal.Seat;
import dev.berth.gang.internal.SharingRules;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The dispatcher's questions, answered from the tree. Each leaf is a lane. */
final class QueueRules implements SharingRules {
  /** The lane of daemons without a queue, which goes first. No queue can have this name. */
  private static final String DAEMONS = ".daemons";

  private Tree tree;
  private @Nullable Office office;

  QueueRules(Tree tree) {
    this.tree = tree;
  }

  Tree tree() {
    return tree;
  }

  Office office() {
    checkState(office != null, "these queues have no dispatcher; give them to its builder first");
    return requireNonNull(office);
  }

  @Override
  public void attach(Office to) {
    checkState(office == null, "these queues serve another dispatcher; make new ones for each");
    office = to;
    to.ledger().open(tree);
  }

  void replace(Tree next) {
    Office office = office();
    office.ledger().close(tree);
    office.ledger().open(next);
    tree = next;
    for (Job job : office.jobs()) {
      if (job.outwaitsRunningPods() || rejection(job.terms()) != null) {
        office.cancelReservation(job);
      }
    }
    office.reconsiderAll();
  }

  @Override
  public String lane(Gang gang) {
    boolean daemons =
        gang.queue().isEmpty()
            && !gang.members().isEmpty()
            && gang.members().stream().allMatch(member -> member.pod().kind() == Pod.Kind.DAEMON);
    return daemons ? DAEMONS : tree.leaf(gang.queue()).name;
  }

  @Override
  public @Nullable Reason rejection(Gang gang) {
    return Refusals.rejection(tree, gang.queue(), Lists.transform(gang.members(), Member::pod));
  }

  @Override
  public @Nullable Reason rejection(Job job) {
    List<Pod> waiting = Lists.transform(job.pending(office().ledger()), Seat::pod);
    return Refusals.rejection(tree, job.terms().queue(), waiting);
  }

  @Override
  public List<String> order(Collection<String> lanes) {
    if (lanes.size() == 1) {
      return List.copyOf(lanes);
    }
    List<String> order = tree.order(lanes);
    if (lanes.contains(DAEMONS)) {
      order.add(0, DAEMONS);
    }
    return order;
  }

  @Override
  public @Nullable Reason overLimit(Job job, Resources wanted, Resources booked) {
    return Refusals.overLimit(tree.leaf(job), job, office().ledger(), wanted, booked);
  }

  @Override
  public boolean evictsOnlyLowerPriority() {
    return tree.root.children.stream().allMatch(child -> child.guaranteed.isEmpty());
  }

  @Override
  public boolean mayEvictAny(String lane, int priority) {
    Branch leaf = tree.leaf(lane);
    return leaf.byPriority.lowerKey(priority) != null
        || Reclaim.anyClaim(tree, leaf, promise -> promise.hasRoom(Resources.none()));
  }

  @Override
  public boolean mayEvictAny(Job job, Resources wanted) {
    Branch leaf = tree.leaf(job);
    return leaf.byPriority.lowerKey(job.priority()) != null
        || Reclaim.anyClaim(tree, leaf, promise -> promise.covers(wanted, Resources.none()));
  }

  @Override
  public Right right(Job preemptor, Resources wanted, Job victim) {
    Branch taker = tree.leaf(preemptor);
    Branch giver = tree.leaf(victim);
    if (taker.equals(giver)) {
      return preemptor.priority() > victim.priority() ? Right.PRIORITY : Right.NONE;
    }
    // Evicting its own lesser work may be what brings it within its guarantee.
    return taker.promised
            && (Reclaim.entitled(taker, giver, wanted, Resources.none())
                || Reclaim.entitled(
                    taker,
                    giver,
                    wanted,
                    taker.heldBelow(preemptor.priority()).plus(heldBy(preemptor))))
        ? Right.RECLAIM
        : Right.NONE;
  }

  /** A trial may have booked some of the members that are wanted. */
  private Resources heldBy(Job job) {
    return costOf(job.allocations(office().ledger(), Job::isLive));
  }

  @Override
  public boolean outranks(Job preemptor, Job victim) {
    return preemptor.priority() > victim.priority()
        && tree.leaf(preemptor).equals(tree.leaf(victim));
  }

  @Override
  public boolean mayLose(Job preemptor, Resources wanted, List<Allocation> allocations) {
    return guaranteesHold(tree.leaf(preemptor), allocations, costOf(allocations));
  }

  @Override
  public boolean mayHaveLost(Job preemptor, Resources wanted, Supplier<List<Allocation>> taken) {
    Branch taker = tree.leaf(preemptor);
    if (!taker.promised) {
      return true;
    }
    List<Allocation> victims = taken.get();
    return guaranteesHold(taker, victims, Resources.none())
        && (entitled(taker, victims, wanted, Resources.none())
            || entitled(taker, victims, wanted, heldBy(preemptor)));
  }

  @Override
  public boolean approves(Job preemptor, List<Allocation> placed, List<Allocation> taken) {
    Branch taker = tree.leaf(preemptor);
    Resources cost = costOf(placed);
    return guaranteesHold(taker, taken, Resources.none()) && entitled(taker, taken, cost, cost);
  }

  @Override
  public boolean countsTowardsGuarantee(String lane, Job preemptor, Job victim) {
    Branch taker = tree.leaf(preemptor);
    Branch giver = tree.leaf(victim);
    return giver.promised
        && !taker.equals(giver)
        && Reclaim.isOnGiversSide(tree.leaf(lane), taker, giver);
  }

  private boolean guaranteesHold(Branch taker, List<Allocation> victims, Resources stillBooked) {
    for (Allocation victim : victims) {
      Branch giver = leafOf(victim);
      if (!giver.equals(taker) && !Reclaim.canSpare(taker, giver, victim, stillBooked)) {
        return false;
      }
    }
    return true;
  }

  private boolean entitled(
      Branch taker, List<Allocation> victims, Resources cost, Resources discount) {
    for (Allocation victim : victims) {
      Branch giver = leafOf(victim);
      if (!giver.equals(taker) && !Reclaim.entitled(taker, giver, cost, discount)) {
        return false;
      }
    }
    return true;
  }

  private Branch leafOf(Allocation allocation) {
    return tree.leaf((Job) requireNonNull(allocation.owner()));
  }

  private static Resources costOf(List<Allocation> allocations) {
    return allocations.stream().map(Ask::cost).reduce(Resources::plus).orElse(Resources.none());
  }

  @Override
  public long rightsVersion() {
    return tree.fingerprint();
  }

  @Override
  public long rightsVersion(String lane, int priority) {
    Branch leaf = tree.leaf(lane);
    Resources lesser = leaf.promised ? leaf.heldBelow(priority) : Resources.none();
    return Reclaim.anyClaim(tree, leaf, promise -> promise.hasRoom(lesser))
        ? tree.fingerprint()
        : 0;
  }
}
