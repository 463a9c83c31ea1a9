package dev.berth.kubernetes.internal.serve;

import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.translate.Bindings;
import java.util.Map;

/** Stores each pod's placement record with the pod, from which a restart rebuilds everything. */
final class Records {
  private final Books books;
  private final Outbox outbox;

  Records(Books books, Outbox outbox) {
    this.books = books;
    this.outbox = outbox;
  }

  /** Patches a bound pod. One that is only planned takes its record along in its binding. */
  void update(Tracked pod) {
    if (books.tracks(pod) && pod.staysBound()) {
      books.dispatcher.record(pod.key).ifPresent(record -> patch(pod, record));
    }
  }

  private void patch(Tracked pod, PlacementRecord record) {
    Map<String, String> change = Bindings.recordAnnotations(pod.source, record);
    outbox.write(
        pod, "update the record of", api -> pod.calls.annotate(api, change), () -> update(pod));
  }
}
