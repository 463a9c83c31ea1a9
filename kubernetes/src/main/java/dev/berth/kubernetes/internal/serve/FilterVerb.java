package dev.berth.kubernetes.internal.serve;

import dev.berth.core.model.Placement;
import dev.berth.kubernetes.internal.wire.Offer;
import dev.berth.kubernetes.internal.wire.Replies;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** Answers filter with the planned node or a fixed phrase. It never waits for I/O. */
final class FilterVerb {
  private static final int MAX_REPLANS = 3;

  private record Verdict(boolean passes, String nodeOrPhrase) {}

  private final Books books;
  private final Feed feed;
  private final Plans plans;
  private final Runnable decide;

  FilterVerb(Books books, Feed feed, Plans plans, Runnable decide) {
    this.books = books;
    this.feed = feed;
    this.plans = plans;
    this.decide = decide;
  }

  byte[] filter(Offer offer) {
    Verdict verdict = books.locked(() -> judge(offer));
    return verdict.passes()
        ? offer.pass(verdict.nodeOrPhrase())
        : offer.refuse(verdict.nodeOrPhrase());
  }

  /** Only for a configuration that calls it anyway: after filter there is one node left. */
  byte[] prioritize(Offer offer) {
    Optional<String> node =
        books.locked(
            () ->
                Optional.ofNullable(books.pods.get(Tracked.key(offer.pod())))
                    .flatMap(books::plan)
                    .map(Placement::node));
    return Replies.scores(
        node.filter(offer.names()::contains).map(name -> Map.of(name, 10)).orElse(Map.of()));
  }

  private Verdict judge(Offer offer) {
    Tracked pod = feed.asked(offer.pod());
    if (pod == null) {
      return new Verdict(false, Phrases.NOT_SEEN);
    }
    if (pod.stage == Tracked.Stage.PARKED) {
      feed.unpark(pod.crew());
    }
    Verdict verdict = planned(pod, offer);
    pod.heard = verdict.nodeOrPhrase();
    books.toReview.remove(pod);
    if (!books.toReview.isEmpty()) {
      books.post(() -> {}); // Rouses the loop, which wakes the rest of the gang.
    }
    return verdict;
  }

  private Verdict planned(Tracked pod, Offer offer) {
    for (int replans = 0; ; replans++) {
      decide.run();
      if (books.plan(pod).isEmpty() && feed.tried(pod)) {
        decide.run();
      }
      String node = books.plan(pod).map(Placement::node).orElse(null);
      if (node == null) {
        return new Verdict(
            false,
            pod.waits() || pod.stage == Tracked.Stage.IGNORED ? pod.phrase : Phrases.ALREADY_BOUND);
      }
      if (offer.names().contains(node)) {
        return new Verdict(true, node);
      }
      if (replans == MAX_REPLANS) {
        books.after(Duration.ofSeconds(1), () -> books.toReview.add(pod));
        return new Verdict(false, Phrases.NOT_OFFERED);
      }
      if (offer.names().isEmpty() || !plans.notOffered(pod, node, offer)) {
        return new Verdict(false, Phrases.NOT_OFFERED);
      }
    }
  }
}
