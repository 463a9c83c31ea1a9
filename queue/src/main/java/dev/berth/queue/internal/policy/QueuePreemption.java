package dev.berth.queue.internal.policy;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.PreemptionPolicy;
import dev.berth.gang.internal.policy.PreemptionRights;
import dev.berth.queue.internal.tree.Cards;
import dev.berth.queue.internal.tree.Guarantee;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Priority evicts within a queue. Across queues only {@link Reclaim} does. */
public record QueuePreemption(QueueTree tree) implements PreemptionPolicy {
  private static final Resources ALL_CARDS = Resources.none().with(Resource.GPU, Resources.MAX);

  @Override
  public PreemptionRights rightsOf(
      JobView preemptor, Resources wanted, Resources peersExtras, Predicate<Resource> isShort) {
    return new Reclaim(tree, preemptor, wanted, peersExtras, isShort);
  }

  @Override
  public boolean outranks(JobView preemptor, JobView victim) {
    return preemptor.priority() > victim.priority()
        && tree.leaf(preemptor).equals(tree.leaf(victim));
  }

  @Override
  public boolean isPeer(JobView preemptor, JobView victim) {
    return preemptor.priority() == victim.priority()
        && tree.leaf(preemptor).equals(tree.leaf(victim));
  }

  @Override
  public boolean isGuaranteedAgainst(JobView job, Resources wanted, JobView other) {
    QueueNode leaf = tree.leaf(job);
    return leaf.hasGuarantee()
        && !leaf.equals(tree.leaf(other))
        && !exceedsItsModels(leaf, job, wanted)
        && isWithin(
            leaf, Reclaim.fork(leaf, tree.leaf(other)), ModelGuarantees.atBest(leaf, job, wanted));
  }

  private static boolean isWithin(QueueNode leaf, int depth, Resources wanted) {
    Guarantee level = leaf.path().get(depth);
    if (!level.concerns(wanted)) {
      return false;
    }
    Resource name = level.deciding(level.namesIn(wanted), wanted);
    return Reclaim.overshoot(leaf, depth, name, wanted.get(name)) <= 0
        && (!level.listsModels() || ModelGuarantees.borrowed(leaf, depth, wanted) == null);
  }

  @Override
  public @Nullable Reason whyNoReclaim(JobView job, Resources asked) {
    QueueNode leaf = tree.leaf(job);
    int depth = leaf.hasGuarantee() ? tree.depthOfBorrowers(leaf) : leaf.path().size();
    if (depth == leaf.path().size()) {
      return null;
    }
    Resources wanted = ModelGuarantees.atBest(leaf, job, asked);
    if (!leaf.guaranteesModels() || !Cards.areUnplaced(asked)) {
      return guaranteePassed(leaf, depth, wanted);
    }
    List<Resource> lent = Cards.modelsOf(job).stream().filter(it -> isLent(leaf, it)).toList();
    if (lent.isEmpty()) {
      return guaranteePassed(leaf, depth, asked.without(Resource.GPU));
    }
    long cards = asked.get(Resource.GPU);
    if (job.cardsGranule() < cards) {
      return guaranteePassed(leaf, depth, wanted);
    }
    // It cannot span models, so it must be within the guarantee of one that others borrow.
    List<@Nullable Reason> reasons = new ArrayList<>();
    lent.forEach(model -> reasons.add(guaranteePassed(leaf, depth, asked.with(model, cards))));
    return reasons.contains(null) ? null : reasons.get(0);
  }

  /** Whether another leaf has cards of a model that it borrows from this one's point of view. */
  private boolean isLent(QueueNode leaf, Resource model) {
    for (QueueNode other : tree.all()) {
      List<Guarantee> path = other.path();
      if (!path.isEmpty()
          && !other.equals(leaf)
          && other.staying().get(model) > 0
          && Iterables.all(
              path.subList(Reclaim.fork(leaf, other), path.size()), it -> it.mayBorrow(model))) {
        return true;
      }
    }
    return false;
  }

  private static @Nullable Reason guaranteePassed(QueueNode leaf, int depth, Resources wanted) {
    for (Guarantee level : Lists.reverse(leaf.path().subList(depth, leaf.path().size()))) {
      for (Resource name : level.namesIn(wanted)) {
        if (wanted.get(name) > level.unused(name)
            && Reclaim.overshoot(leaf, depth, name, wanted.get(name)) > 0) {
          return Reclaim.overGuarantee(level, name, wanted.get(name), level.unused(name));
        }
      }
    }
    return null;
  }

  @Override
  public Optional<Duration> minRuntime(JobView job) {
    Optional<Duration> nearest = Optional.empty();
    for (Guarantee level : tree.leaf(job).path()) {
      Optional<Duration> stated = level.queue().spec().minRuntime();
      nearest = stated.isPresent() ? stated : nearest;
    }
    return nearest;
  }

  @Override
  public boolean countsTowardsGuarantee(String queue, JobView preemptor, JobView victim) {
    QueueNode taker = tree.leaf(preemptor);
    QueueNode giver = tree.leaf(victim);
    QueueNode leaf = tree.leaf(queue);
    return giver.hasGuarantee()
        && !taker.equals(giver)
        && (leaf.equals(giver) || Reclaim.fork(leaf, giver) > Reclaim.fork(taker, giver));
  }

  @Override
  public boolean mayOutrankAny(String queue, int priority) {
    return tree.leaf(queue).hasPriorityBelow(priority);
  }

  @Override
  public boolean mayReclaim(String queue) {
    return hasClaim(tree.leaf(queue), Resources.none());
  }

  @Override
  public boolean mayReclaim(JobView job, Resources wanted) {
    return hasClaim(tree.leaf(job), wanted) && !exceedsItsModels(tree.leaf(job), job, wanted);
  }

  @Override
  public long mostGuaranteed(String queue) {
    QueueNode leaf = tree.leaf(queue);
    if (!leaf.hasGuarantee() || !hasRoom(leaf, 0, Resources.none(), Resources.none())) {
      return -1;
    }
    return mostUnused(
        leaf,
        leaf.guaranteesModels()
            ? Cards.modelsIn(leaf.path().get(0).queue().guaranteed())
            : List.of());
  }

  @Override
  public long mostGuaranteed(String queue, Set<String> models) {
    return mostUnused(tree.leaf(queue), models.stream().map(Resource::gpu).toList());
  }

  private long mostUnused(QueueNode leaf, List<Resource> models) {
    return tree.guaranteesOnlyCardsAndModels()
        ? Math.max(-1, ModelGuarantees.mostUnused(leaf, models))
        : Long.MAX_VALUE;
  }

  /** A cheap test that spares working out which models would suit. */
  private boolean exceedsItsModels(QueueNode leaf, JobView job, Resources wanted) {
    return leaf.guaranteesModels()
        && Cards.areUnplaced(wanted)
        && mostUnused(leaf, Cards.modelsOf(job)) < wanted.get(Resource.GPU);
  }

  private boolean hasClaim(QueueNode leaf, Resources wanted) {
    return leaf.hasGuarantee()
        && hasRoom(leaf, tree.depthOfBorrowers(leaf), wanted, Resources.none());
  }

  private static boolean hasRoom(
      QueueNode leaf, int fromDepth, Resources wanted, Resources discount) {
    for (int depth = fromDepth; depth < leaf.path().size(); depth++) {
      if (leaf.path().get(depth).hasRoom(wanted, discount)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean evictsOnlyLowerPriority() {
    return !tree.anyGuarantee();
  }

  @Override
  public long rightsVersion(String queue, int priority, Resources wanted) {
    QueueNode leaf = tree.leaf(queue);
    // Most queues with a backlog are too far over their guarantees for any such job.
    if (tree.guaranteesOnlyCards()
        && !hasRoom(leaf, 0, wanted, Reclaim.worthGivingUp(ALL_CARDS, wanted))) {
      return 0;
    }
    return leaf.hasGuarantee()
            && hasRoom(
                leaf,
                0,
                tree.guaranteesOnlyCards() ? wanted : Resources.none(),
                Reclaim.worthGivingUp(leaf.heldBelow(priority, true), wanted))
        ? 31 * tree.fingerprint() + tree.depthOfBorrowers(leaf) + 1
        : 0;
  }
}
