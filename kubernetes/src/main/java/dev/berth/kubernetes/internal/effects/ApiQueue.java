package dev.berth.kubernetes.internal.effects;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.sync.SessionState;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;

/** Makes calls to the API server away from the lock. Those about one object keep their order. */
final class ApiQueue {
  private final SessionState state;
  private final Api api;
  private final List<? extends Executor> writers;

  ApiQueue(SessionState state, Api api, List<? extends Executor> writers) {
    this.state = state;
    this.api = api;
    this.writers = writers;
  }

  /** Makes a call, and hands its answer back under the lock. */
  void send(String about, Function<Api, Api.Answer> call, Consumer<Api.Answer> then) {
    writers
        .get(Math.floorMod(about.hashCode(), writers.size()))
        .execute(
            () -> {
              if (state.isLeader()) {
                Api.Answer answer = call.apply(api);
                state.tasks().post(() -> then.accept(answer));
              }
            });
  }
}
