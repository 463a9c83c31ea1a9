package dev.berth.kubernetes.internal.serve;

import dev.berth.kubernetes.internal.api.Api;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;

/** Makes calls to the API server away from the lock. Those about one object keep their order. */
final class Outbox {
  private static final Duration RETRY = Duration.ofSeconds(2);

  private final Books books;
  private final Api api;
  private final List<? extends Executor> lanes;

  Outbox(Books books, Api api, List<? extends Executor> lanes) {
    this.books = books;
    this.api = api;
    this.lanes = lanes;
  }

  /** Makes a call, and hands its answer back under the lock. */
  void send(String about, Function<Api, Api.Answer> call, Consumer<Api.Answer> then) {
    lanes
        .get(Math.floorMod(about.hashCode(), lanes.size()))
        .execute(
            () -> {
              if (books.inCharge()) {
                Api.Answer answer = call.apply(api);
                books.post(() -> then.accept(answer));
              }
            });
  }

  /** Writes to a pod, and if that fails while the pod exists, runs {@code retry} a little later. */
  void write(Tracked pod, String doing, Function<Api, Api.Answer> call, Runnable retry) {
    send(
        pod.key,
        call,
        answer -> {
          if (answer.ok()) {
            pod.failedWrites = 0;
          } else if (answer.status() != 404 && books.tracks(pod)) {
            Log.warn("cannot " + doing + " pod " + pod.key + ": " + answer.problem());
            books.after(Books.backoff(RETRY, pod.failedWrites++), retry);
          }
        });
  }
}
