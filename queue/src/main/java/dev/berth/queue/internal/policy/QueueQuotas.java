package dev.berth.queue.internal.policy;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.math.LongMath;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.QuotaPolicy;
import dev.berth.queue.internal.tree.Guarantee;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps each queue within its maximums, and each user within theirs. */
public record QueueQuotas(QueueTree tree) implements QuotaPolicy {

  @Override
  public @Nullable Reason rejection(String queue, List<Pod> pods) {
    return QueueValidator.rejection(tree, queue, pods);
  }

  @Override
  public String queueFor(List<Pod> pods) {
    List<String> choices = tree.queuesFor(pods);
    return choices.size() == 1 ? choices.get(0) : "";
  }

  @Override
  public boolean hasMaximum(JobView job) {
    QueueNode leaf = tree.leaf(job);
    return leaf.hasMaximum() || (leaf.limitsUsers() && !job.spec().user().isEmpty());
  }

  @Override
  public Predicate<JobView> sharesALimitWith(JobView job) {
    QueueNode leaf = tree.leaf(job);
    String user = job.spec().user();
    int widest = Iterables.indexOf(leaf.path(), level -> !level.queue().limited().isEmpty());
    return other ->
        (leaf.limitsUsers() && !user.isEmpty() && user.equals(other.spec().user()))
            || (widest >= 0
                && (leaf.equals(tree.leaf(other))
                    || Reclaim.fork(leaf, tree.leaf(other)) > widest));
  }

  @Override
  public @Nullable ToLongFunction<String> mostAllowedByUser(String queue) {
    QueueNode leaf = tree.leaf(queue);
    Resources max = leaf.spec().maxPerUser();
    return !max.has(Resource.GPU)
        ? null
        : user ->
            user.isEmpty()
                ? Long.MAX_VALUE
                : Math.max(0, max.get(Resource.GPU) - leaf.user(user).staying().get(Resource.GPU));
  }

  @Override
  public long owedToOthers(JobView job, String model) {
    Resource name = Resource.gpu(model);
    QueueNode own = tree.leaf(job).path().get(0).queue();
    return tree.refreshed().children().stream()
        .filter(queue -> !queue.equals(own))
        .mapToLong(queue -> Math.max(0, queue.guaranteed().get(name) - queue.staying().get(name)))
        .reduce(0, LongMath::saturatedAdd);
  }

  @Override
  public boolean chargesModels() {
    return tree.chargesModels();
  }

  @Override
  public List<ModelGuarantee> modelGuarantees(JobView job, Resources wanted) {
    return ModelGuarantees.withRoom(tree.leaf(job), job, wanted);
  }

  @Override
  public long mostAllowed(String queue) {
    long most = Long.MAX_VALUE;
    for (Guarantee level : tree.leaf(queue).path()) {
      Resources max = level.queue().spec().max();
      most =
          max.has(Resource.GPU)
              ? Math.min(
                  most,
                  Math.max(0, max.get(Resource.GPU) - level.queue().staying().get(Resource.GPU)))
              : most;
    }
    return most;
  }

  @Override
  public boolean takesGuaranteeFrom(
      JobView job, Resources wanted, Resources booked, Resources held) {
    Guarantee own = Lists.reverse(tree.leaf(job).path()).get(0);
    long cards = held.get(Resource.GPU);
    return cards > 0
        && cards <= own.amounts().get(Resource.GPU)
        && wanted.get(Resource.GPU)
            > Math.max(0, own.unused(Resource.GPU) + booked.get(Resource.GPU) - cards);
  }

  /** The nearest guarantee that concerns what is wanted decides. */
  @Override
  public boolean isGuaranteed(JobView job, Resources asked) {
    Resources wanted = ModelGuarantees.atBest(tree.leaf(job), job, asked);
    for (Guarantee guarantee : Lists.reverse(tree.leaf(job).path())) {
      if (guarantee.concerns(wanted)) {
        return guarantee.covers(wanted);
      }
    }
    return false;
  }

  /**
   * A maximum that it would pass even in an empty queue comes first, since waiting cannot mend
   * that. Next is the count of its user's gangs, which evictions do not.
   */
  @Override
  public @Nullable Reason overLimit(JobView job, Resources wanted, Resources booked) {
    if (!hasMaximum(job)) {
      return null;
    }
    ToLongFunction<Maximum> used = maximum -> maximum.used(booked);
    Maximum passed = firstPassed(job, wanted, used);
    Reason tooMany = job.isRunning() ? null : tooManyGangs(job);
    if (passed == null) {
      return tooMany;
    }
    if (firstPassed(job, wanted, maximum -> 0) != null) {
      // What is wanted may be one large member that the gang can do without.
      Resources least = job.leastRequest();
      Maximum tooLow = firstPassed(job, least, maximum -> 0);
      if (tooLow != null) {
        return tooLow.never(job, tooLow.asked(job, least, maximum -> 0), tooLow.used(booked));
      }
    }
    return tooMany != null
        ? tooMany
        : passed.notNow(passed.asked(job, wanted, used), passed.used(booked));
  }

  @Override
  public boolean isOneGangTooMany(JobView job) {
    return tooManyGangs(job) != null;
  }

  private @Nullable Reason tooManyGangs(JobView job) {
    String user = job.spec().user();
    for (Guarantee level : user.isEmpty() ? List.<Guarantee>of() : tree.leaf(job).path()) {
      QueueNode queue = level.queue();
      int others = queue.user(user).gangsBesides(job.spec().name());
      if (others >= queue.spec().maxGangsPerUser().orElse(Integer.MAX_VALUE)) {
        return Reason.of(
                ReasonCode.USER_LIMIT,
                queue.name(),
                "user \"%s\" runs as many gangs as queue \"%s\" allows: %d"
                    .formatted(user, queue.name(), others))
            .withEvictionCouldHelp(false);
      }
    }
    return null;
  }

  /** While a maximum stops the holder, those above it are left to others. */
  @Override
  public boolean takesFromHolder(
      JobView job, Resources wanted, Resources booked, JobView holder, Resources held) {

    List<Guarantee> theirs = tree.leaf(holder).path();
    int shared =
        tree.leaf(job).equals(tree.leaf(holder))
            ? theirs.size()
            : Reclaim.fork(tree.leaf(job), tree.leaf(holder));
    String user = holder.spec().user();
    if (!user.isEmpty() && tree.leaf(holder).limitsUsers()) {
      boolean sameUser = user.equals(job.spec().user());
      if (sameUser
          && IntStream.range(0, shared)
              .anyMatch(
                  depth ->
                      passes(theirs.get(depth).queue(), user, wanted, held, booked)
                          || takesLastGang(theirs.get(depth).queue(), job, holder))) {
        return true;
      }
      if (Iterables.any(
          theirs,
          level ->
              passes(
                  level.queue(),
                  user,
                  held,
                  Resources.none(),
                  sameUser ? booked : Resources.none()))) {
        return false;
      }
    }
    IntPredicate stopsHolder =
        depth ->
            passes(
                theirs.get(depth).queue(),
                "",
                held,
                Resources.none(),
                depth < shared ? booked : Resources.none());
    int top = IntStream.range(0, theirs.size()).filter(stopsHolder).findFirst().orElse(0);
    return IntStream.range(top, shared)
        .anyMatch(depth -> passes(theirs.get(depth).queue(), "", wanted, held, booked));
  }

  private static boolean takesLastGang(QueueNode queue, JobView job, JobView holder) {
    return !job.isRunning()
        && job.priority() <= holder.priority()
        && queue.user(job.spec().user()).gangsBesides(job.spec().name()) + 1
            >= queue.spec().maxGangsPerUser().orElse(Integer.MAX_VALUE);
  }

  /**
   * Whether {@code wanted} would pass a maximum on top of usage and {@code held}, less {@code
   * booked}.
   */
  private static boolean passes(
      QueueNode queue, String user, Resources wanted, Resources held, Resources booked) {
    for (Resource resource : user.isEmpty() ? queue.limited() : queue.spec().maxPerUser().names()) {
      Maximum maximum = new Maximum(queue, user, resource);
      if (wanted.get(resource)
          > Math.max(0, maximum.limit() - maximum.used(booked) - held.get(resource))) {
        return true;
      }
    }
    return false;
  }

  /** Searches from the leaf up. */
  private @Nullable Maximum firstPassed(
      JobView job, Resources wanted, ToLongFunction<Maximum> used) {
    for (Guarantee level : Lists.reverse(tree.leaf(job).path())) {
      for (Maximum maximum : Maximum.of(level.queue(), job.spec().user())) {
        long asked = maximum.asked(job, wanted, used);
        if (asked > 0 && used.applyAsLong(maximum) + asked > maximum.limit()) {
          return maximum;
        }
      }
    }
    return null;
  }
}
