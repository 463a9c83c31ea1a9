package dev.berth.kubernetes.internal.serve;

import dev.berth.kubernetes.internal.translate.Keys;
import java.util.List;
import java.util.Map;

/**
 * Makes kube-scheduler ask again about a pod whose answer has changed. Left alone, it may not ask
 * for five minutes, but it does at once when the pod is patched.
 */
final class Waker {
  private final Books books;
  private final Outbox outbox;
  private long wakes;

  Waker(Books books, Outbox outbox) {
    this.books = books;
    this.outbox = outbox;
  }

  void wakeDue() {
    List<Tracked> pods = List.copyOf(books.toReview);
    books.toReview.clear();
    for (Tracked pod : pods) {
      if (pod.heard != null && books.tracks(pod) && pod.waits() && !pod.gated() && !pod.binding) {
        String answer = books.answer(pod);
        if (!answer.equals(pod.heard)) {
          pod.heard = answer;
          wake(pod);
        }
      }
    }
  }

  private void wake(Tracked pod) {
    books.metrics.wakes.inc();
    Map<String, String> change = Map.of(Keys.WAKE, books.now() + "/" + wakes++);
    outbox.write(
        pod,
        "wake",
        api -> pod.calls.annotate(api, change),
        () -> {
          pod.heard = Tracked.UNKNOWN;
          books.toReview.add(pod);
        });
  }
}
