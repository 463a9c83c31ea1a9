package dev.berth.queue.internal.policy;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.queue.internal.tree.Cards;
import dev.berth.queue.internal.tree.QueueNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * The limit on one resource in one queue.
 *
 * @param user empty if it is the whole queue's
 */
record Maximum(QueueNode queue, String user, Resource resource) {
  /** A queue's own, and those for a user if one is named. */
  static List<Maximum> of(QueueNode queue, String user) {
    List<Maximum> all = new ArrayList<>();
    if (!user.isEmpty()) {
      queue.spec().maxPerUser().names().forEach(name -> all.add(new Maximum(queue, user, name)));
    }
    queue.limited().forEach(name -> all.add(new Maximum(queue, "", name)));
    return all;
  }

  Resources limits() {
    return user.isEmpty() ? queue.spec().max() : queue.spec().maxPerUser();
  }

  long limit() {
    return limits().get(resource);
  }

  long used(Resources booked) {
    return (user.isEmpty() ? queue.used() : queue.user(user).used()).get(resource)
        - booked.get(resource);
  }

  /**
   * What a job asks of this resource. For a model, cards that have yet to be placed count as far as
   * the job's other models have no room for them.
   */
  long asked(JobView job, Resources wanted, ToLongFunction<Maximum> used) {
    if (!Cards.isModel(resource) || !Cards.areUnplaced(wanted)) {
      return wanted.get(resource);
    }
    List<Resource> models = Cards.modelsOf(job);
    long asked =
        models.contains(resource) && Iterables.all(models, limits()::has)
            ? wanted.get(Resource.GPU)
            : 0;
    long granule = asked > 0 && models.size() > 1 ? job.cardsGranule() : 1;
    for (Resource model : models) {
      Maximum other = new Maximum(queue, user, model);
      asked -=
          asked == 0 || model.equals(resource)
              ? 0
              : Math.min(
                  asked, Math.max(0, other.limit() - used.applyAsLong(other)) / granule * granule);
    }
    return asked;
  }

  Reason notNow(long asked, long used) {
    String message =
        (user.isEmpty()
                ? "queue \"" + queue.name() + "\" would pass its maximum of "
                : "user \""
                    + user
                    + "\" would pass the maximum in queue \""
                    + queue.name()
                    + "\" of ")
            + (resource + ": limit " + resource.format(limit()) + ", used " + resource.format(used))
            + (", asked " + resource.format(asked))
            + (", short " + resource.format(used + asked - limit()));
    return reason(message, asked, used)
        .withEvictionCouldHelp(asked <= limit() || Cards.isModel(resource));
  }

  Reason never(JobView job, long asked, long used) {
    String message =
        (job.minimumMet() ? "its extras can" : "can")
            + (" never start under the maximum "
                + (user.isEmpty() ? "of" : "for each user in")
                + " queue \""
                + queue.name()
                + "\"")
            + (": needs " + resource.format(asked) + " " + resource + " at once")
            + (", limit " + resource.format(limit()))
            + "; raise the maximum, ask for less or use another queue";
    return reason(message, asked, used).withEvictionCouldHelp(false).withNewNodesCouldHelp(false);
  }

  private Reason reason(String message, long asked, long used) {
    return Reason.of(
            user.isEmpty() ? ReasonCode.QUEUE_LIMIT : ReasonCode.USER_LIMIT, queue.name(), message)
        .withShortage(new Shortage(resource, asked, limit() - used));
  }
}
