package dev.berth.queue.internal.policy;

import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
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
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps each queue within its maximums. */
public record QueueQuotas(QueueTree tree) implements QuotaPolicy {

  /** One resource of one queue. */
  private record Maximum(QueueNode queue, Resource resource) {
    long limit() {
      return queue.spec().max().get(resource);
    }

    long used(Resources booked) {
      return queue.used().get(resource) - booked.get(resource);
    }

    Reason reason(String message, long asked, long used) {
      return Reason.of(ReasonCode.QUEUE_LIMIT, queue.name(), message)
          .withShortage(new Shortage(resource, asked, limit() - used));
    }
  }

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
    return tree.leaf(job).hasMaximum();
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
  public boolean isGuaranteed(JobView job, Resources wanted) {
    for (Guarantee guarantee : Lists.reverse(tree.leaf(job).path())) {
      if (guarantee.concerns(wanted)) {
        return guarantee.covers(wanted);
      }
    }
    return false;
  }

  /** A maximum that it would pass even in an empty queue comes first: waiting cannot mend that. */
  @Override
  public @Nullable Reason overLimit(JobView job, Resources wanted, Resources booked) {
    QueueNode leaf = tree.leaf(job);
    Maximum passed =
        !leaf.hasMaximum() ? null : firstPassed(leaf, wanted, maximum -> maximum.used(booked));
    if (passed == null) {
      return null;
    }
    if (firstPassed(leaf, wanted, maximum -> 0) != null) {
      // What is wanted may be one large member that the gang can do without.
      Resources least = job.leastRequest();
      Maximum tooLow = firstPassed(leaf, least, maximum -> 0);
      if (tooLow != null) {
        return never(tooLow, job, least.get(tooLow.resource()), tooLow.used(booked));
      }
    }
    return notNow(passed, wanted.get(passed.resource()), passed.used(booked));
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
    IntPredicate stopsHolder =
        depth ->
            passes(
                theirs.get(depth).queue(),
                held,
                Resources.none(),
                depth < shared ? booked : Resources.none());
    int top = IntStream.range(0, theirs.size()).filter(stopsHolder).findFirst().orElse(0);
    return IntStream.range(top, shared)
        .anyMatch(depth -> passes(theirs.get(depth).queue(), wanted, held, booked));
  }

  /**
   * Whether {@code wanted} would pass a maximum on top of usage and {@code held}, less {@code
   * booked}.
   */
  private static boolean passes(
      QueueNode queue, Resources wanted, Resources held, Resources booked) {
    for (Resource resource : queue.limited()) {
      Maximum maximum = new Maximum(queue, resource);
      if (wanted.get(resource)
          > Math.max(0, maximum.limit() - maximum.used(booked) - held.get(resource))) {
        return true;
      }
    }
    return false;
  }

  /** Searches from the leaf up. */
  private static @Nullable Maximum firstPassed(
      QueueNode leaf, Resources wanted, ToLongFunction<Maximum> used) {
    for (int depth = leaf.path().size() - 1; depth >= 0; depth--) {
      QueueNode queue = leaf.path().get(depth).queue();
      for (Resource resource : queue.limited()) {
        Maximum maximum = new Maximum(queue, resource);
        long asked = wanted.get(resource);
        if (asked > 0 && used.applyAsLong(maximum) + asked > maximum.limit()) {
          return maximum;
        }
      }
    }
    return null;
  }

  private static Reason notNow(Maximum maximum, long asked, long used) {
    Resource resource = maximum.resource();
    String message =
        ("queue \"" + maximum.queue().name() + "\" would pass its maximum of " + resource)
            + (": limit " + resource.format(maximum.limit()) + ", used " + resource.format(used))
            + (", asked " + resource.format(asked))
            + (", short " + resource.format(used + asked - maximum.limit()));
    return maximum.reason(message, asked, used).withEvictionCouldHelp(asked <= maximum.limit());
  }

  private static Reason never(Maximum maximum, JobView job, long asked, long used) {
    Resource resource = maximum.resource();
    String message =
        (job.minimumMet() ? "its extras can" : "can")
            + (" never start under the maximum of queue \"" + maximum.queue().name() + "\"")
            + (": needs " + resource.format(asked) + " " + resource + " at once")
            + (", limit " + resource.format(maximum.limit()))
            + "; raise the maximum, ask for less or use another queue";
    return maximum
        .reason(message, asked, used)
        .withEvictionCouldHelp(false)
        .withNewNodesCouldHelp(false);
  }
}
