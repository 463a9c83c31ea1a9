package dev.berth.kubernetes.internal.serve;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeView;
import dev.berth.kubernetes.internal.wire.Offer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Looks after plans from the dispatcher's start to the bind, and gives up those that fail. */
final class Plans {
  /** How far kube-scheduler's cache may be behind ours. */
  private static final Duration LAG = Duration.ofSeconds(2);

  private static final Duration LOOK_AGAIN = Duration.ofMillis(200);

  /** A pod that cannot start, for want of a volume say, must not evict others every minute. */
  private static final Duration AFTER_VAIN_EVICTIONS = Duration.ofMinutes(15);

  private final Books books;
  private final Feed feed;

  Plans(Books books, Feed feed) {
    this.books = books;
    this.feed = feed;
  }

  void made(Tracked pod) {
    int plan = ++pod.plans;
    pod.plannedAt = books.now();
    books.toReview.add(pod);
    books.after(books.settings.planTimeout(), () -> expire(pod, plan));
  }

  private void expire(Tracked pod, int plan) {
    Optional<Placement> held = books.plan(pod);
    if (pod.plans != plan || held.isEmpty()) {
      return;
    }
    Duration timeout = books.settings.planTimeout();
    Crew crew = pod.crew();
    if (pod.binding
        || pod.inDoubt
        || crew.partialSince != null
        || books.isWithin(timeout, crew.lastBoundAt)) {
      books.after(timeout, () -> expire(pod, plan));
      return;
    }
    books.metrics.plansGivenUp.labelValues("expired").inc();
    // Planned again at once, a pod that nobody will bind would hold its room for ever.
    feed.park(
        pod,
        "was planned for node %s, but kube-scheduler did not bind it within %d s; see its own events"
            .formatted(held.get().node(), timeout.toSeconds()));
    int earlier = pod.parkings++;
    books.after(
        crew.preempted
            ? AFTER_VAIN_EVICTIONS.multipliedBy(1L << Math.min(earlier, 6))
            : Books.backoff(timeout.multipliedBy(2), earlier),
        () -> {
          if (pod.parkings == earlier + 1) {
            feed.unpark(crew);
          }
        });
    releaseIfUncommitted(crew);
  }

  /**
   * Deals with a planned node that kube-scheduler did not offer.
   *
   * @return whether the plan was given up
   */
  boolean notOffered(Tracked pod, String node, Offer offer) {
    if (offer.names().equals(List.of(offer.pod().nominatedNode()))) {
      return false; // The call with all the nodes comes next.
    }
    boolean mayBeLag =
        books.isWithin(LAG, books.easedAt.get(node)) && books.isWithin(LAG, pod.plannedAt);
    if (mayBeLag || pod.binding || pod.inDoubt) {
      books.after(mayBeLag ? LOOK_AGAIN : LAG, () -> books.toReview.add(pod));
      return false;
    }
    books.metrics.plansGivenUp.labelValues("not_offered").inc();
    Duration avoidFor = Books.backoff(LAG, pod.misses++);
    release(pod, avoidFor);
    releaseIfUncommitted(pod.crew());
    if (pod.misses > 1) {
      // One at a time, a volume's zone could take a plan for each node outside it.
      Set<String> shunned = freeButNotOffered(pod, offer);
      feed.shun(pod, shunned);
      int misses = pod.misses;
      books.after(
          avoidFor,
          () -> {
            if (pod.misses == misses) {
              feed.shun(pod, Set.of());
            }
          });
    }
    return true;
  }

  /** Nodes that are full are left out: evictions may yet get them offered. */
  private Set<String> freeButNotOffered(Tracked pod, Offer offer) {
    Set<String> offered = new HashSet<>(offer.names());
    Resources needs = pod.translated.pod().requests().without(Resource.GPU);
    Set<String> found = new HashSet<>();
    for (NodeView node : books.dispatcher.snapshot().nodes()) {
      String name = node.node().name();
      if (!offered.contains(name)
          && needs.names().stream().allMatch(each -> node.free(each) >= needs.get(each))) {
        found.add(name);
      }
    }
    return found;
  }

  /** Frees a pod's planned room. It waits again. */
  void release(Tracked pod, Duration avoidNodeFor) {
    books.dispatcher.startFailed(pod.key, avoidNodeFor);
    books.changed = true;
    books.toReview.add(pod);
  }

  /** Lets a gang be planned afresh as a whole, unless some of it is bound. */
  void releaseIfUncommitted(Crew crew) {
    if (!crew.committed()) {
      crew.members.stream()
          .filter(pod -> books.plan(pod).isPresent())
          .forEach(pod -> release(pod, Duration.ZERO));
    }
  }

  /** Gives up the plans for cards on nodes where somebody else has just taken some. */
  void giveUpOvertaken() {
    if (!books.overtaken.isEmpty()) {
      ClusterView cluster = books.dispatcher.snapshot();
      books.overtaken.forEach(
          name -> cluster.node(name).ifPresent(node -> giveUpCards(node.placements())));
      books.overtaken.clear();
    }
  }

  private void giveUpCards(List<Placement> held) {
    for (Placement placement : held) {
      Tracked pod = books.pods.get(placement.pod().name());
      if (pod != null
          && !placement.gpus().isEmpty()
          && !pod.binding
          && !pod.inDoubt
          && books.plan(pod).isPresent()) {
        books.metrics.plansGivenUp.labelValues("overtaken").inc();
        release(pod, Duration.ZERO);
        releaseIfUncommitted(pod.crew());
      }
    }
  }
}
