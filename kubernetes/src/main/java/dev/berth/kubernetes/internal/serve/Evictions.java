package dev.berth.kubernetes.internal.serve;

import java.util.function.Consumer;

/** Stops pods through the Eviction API, which keeps to disruption budgets. */
final class Evictions {
  private final Books books;
  private final Outbox outbox;
  private final Events events;

  Evictions(Books books, Outbox outbox, Events events) {
    this.books = books;
    this.outbox = outbox;
    this.events = events;
  }

  /** Evicts a pod, with an Event of this reason and message. {@code then} is told if it goes. */
  void evict(Tracked pod, String reason, String message, Consumer<Boolean> then) {
    outbox.send(
        pod.key,
        pod.calls::evict,
        answer -> {
          boolean goes = answer.ok() || answer.status() == 404;
          String result = goes ? "evicted" : answer.status() == 429 ? "refused" : "failed";
          books.metrics.evictions.labelValues(result).inc();
          if (answer.ok()) {
            Log.info("evicted pod " + pod.key + ": " + message);
            events.warning(pod.reference(), reason, message);
          } else if (!goes) {
            Log.warn("cannot evict pod " + pod.key + ": " + answer.problem());
          }
          if (books.tracks(pod)) {
            pod.stopped |= goes;
            then.accept(goes);
            books.changed = true;
          }
        });
  }
}
