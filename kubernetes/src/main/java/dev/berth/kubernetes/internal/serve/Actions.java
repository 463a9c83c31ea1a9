package dev.berth.kubernetes.internal.serve;

import dev.berth.gang.model.Action;
import dev.berth.kubernetes.internal.translate.Names;
import java.time.Duration;
import java.util.function.Consumer;

/** Carries out what the dispatcher decides. */
final class Actions {
  private final Books books;
  private final Feed feed;
  private final Plans plans;
  private final Records records;
  private final Evictions evictions;
  private final Reporter reporter;

  Actions(
      Books books,
      Feed feed,
      Plans plans,
      Records records,
      Evictions evictions,
      Reporter reporter) {
    this.books = books;
    this.feed = feed;
    this.plans = plans;
    this.records = records;
    this.evictions = evictions;
    this.reporter = reporter;
  }

  void carryOut(Action action) {
    if (action instanceof Action.Start start) {
      start.placements().forEach(held -> withPod(held.pod().name(), plans::made));
    } else if (action instanceof Action.Evict evict) {
      evict.placements().forEach(held -> withPod(held.pod().name(), pod -> evict(pod, evict)));
    } else if (action instanceof Action.UpdateRecord update) {
      withPod(update.pod(), records::update);
    } else if (action instanceof Action.Wait wait) {
      reporter.waits(wait.status());
    } else if (action instanceof Action.Reject reject) {
      reject
          .pods()
          .forEach(name -> withPod(name, pod -> feed.reject(pod, reject.reason().message())));
    } else if (action instanceof Action.BelowMinimum below) {
      belowMinimum(below);
    } else if (action instanceof Action.FindingRaised raised) {
      reporter.raised(raised.finding());
    } else if (action instanceof Action.FindingCleared cleared) {
      reporter.cleared(cleared.finding());
    }
  }

  private void withPod(String name, Consumer<Tracked> action) {
    Tracked pod = books.pods.get(name);
    if (pod != null) {
      action.accept(pod);
    }
  }

  private void evict(Tracked pod, Action.Evict order) {
    if (pod.node().isEmpty() && !pod.binding && !pod.inDoubt) {
      feed.resubmit(pod); // It had only a plan, so there is nothing to stop.
      return;
    }
    Crew preemptor = books.crews.get(order.forGang());
    if (preemptor != null && preemptor.members.stream().noneMatch(member -> member.watched)) {
      // Nothing is stopped on the word of a request alone.
      books.after(Duration.ofMillis(50), () -> evictIfStillWanted(pod, order));
      return;
    }
    if (preemptor != null) {
      preemptor.preempted = true;
    }
    evictions.evict(
        pod,
        "Preempted",
        "preempted by " + Names.withoutUid(order.forGang()),
        goes -> {
          if (!goes) {
            books.dispatcher.evictionRefused(pod.key);
          }
        });
  }

  private void evictIfStillWanted(Tracked pod, Action.Evict order) {
    if (!books.tracks(pod)) {
      return;
    }
    if (books.crews.containsKey(order.forGang())) {
      evict(pod, order);
    } else {
      books.dispatcher.evictionRefused(pod.key);
      books.changed = true;
    }
  }

  private void belowMinimum(Action.BelowMinimum below) {
    Crew crew = books.crews.get(below.gang());
    if (crew != null) {
      plans.releaseIfUncommitted(crew);
      if (crew.complete) {
        reporter.belowMinimum(crew, below);
      }
    }
  }
}
