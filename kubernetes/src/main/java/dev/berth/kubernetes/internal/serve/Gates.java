package dev.berth.kubernetes.internal.serve;

import dev.berth.core.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Lifts our scheduling gate from pods that are planned or within demand. A gated pod never looks
 * unschedulable, so no autoscaler buys nodes for one that only its quota holds back.
 */
final class Gates {
  static final String NAME = "berth.dev/quota";

  private static final Duration LEAST_PAUSE = Duration.ofMillis(250);

  /** Counting demand may take this fraction of our time. */
  private static final int SHARE_OF_TIME = 10;

  private final Books books;
  private final Outbox outbox;
  private final Set<Tracked> closed = new LinkedHashSet<>();
  private Instant notBefore = Instant.MIN;
  private boolean stale;

  Gates(Books books, Outbox outbox) {
    this.books = books;
    this.outbox = outbox;
  }

  void watch(Tracked pod) {
    if (pod.gated() && !pod.gateLifted) {
      closed.add(pod);
      stale = true;
    }
  }

  void demandMayHaveChanged() {
    stale = true;
  }

  void liftDue() {
    Instant start = books.now();
    if (!stale || closed.isEmpty() || start.isBefore(notBefore)) {
      return;
    }
    stale = false;
    closed.removeIf(pod -> !books.tracks(pod) || !pod.gated() || !pod.waits());
    Set<String> wanted =
        books.queues.demand().pods().stream().map(Pod::name).collect(Collectors.toSet());
    for (Tracked pod : List.copyOf(closed)) {
      if (wanted.contains(pod.key) || books.plan(pod).isPresent()) {
        lift(pod);
      }
    }
    Duration took = Duration.between(start, books.now());
    notBefore = start.plus(LEAST_PAUSE).plus(took.multipliedBy(SHARE_OF_TIME));
  }

  private void lift(Tracked pod) {
    closed.remove(pod);
    pod.gateLifted = true;
    outbox.write(
        pod,
        "lift the gate of",
        api -> pod.calls.liftGate(api, NAME),
        () -> {
          pod.gateLifted = false;
          watch(pod);
        });
  }
}
