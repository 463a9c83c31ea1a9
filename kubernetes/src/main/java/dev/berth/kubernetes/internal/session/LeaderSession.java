package dev.berth.kubernetes.internal.session;

import dev.berth.kubernetes.internal.api.ClientApi;
import dev.berth.kubernetes.internal.report.Metrics;
import dev.berth.kubernetes.internal.sync.SessionState;
import dev.berth.kubernetes.internal.sync.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;

/** One unbroken time as the leader: a scheduling loop with its watches and threads. */
final class LeaderSession implements AutoCloseable {
  private static final int WRITERS = 8;
  private static final long TICK_MILLIS = 50;

  final SchedulingLoop loop;
  final Watches watches;
  private final SessionState state;

  private final List<ExecutorService> writers = new ArrayList<>();
  private final ExecutorService binders = Executors.newCachedThreadPool(threads("berth-bind"));
  private final Thread thread = threads("berth-loop").newThread(this::run);
  private volatile boolean closed;

  LeaderSession(ClientApi api, Settings settings, Metrics metrics, BooleanSupplier leading) {
    for (int i = 0; i < WRITERS; i++) {
      writers.add(Executors.newSingleThreadExecutor(threads("berth-write-" + i)));
    }
    state = new SessionState(settings, metrics, () -> !closed && leading.getAsBoolean());
    loop = new SchedulingLoop(state, api, writers, binders);
    watches = new Watches(api, loop);
  }

  static ThreadFactory threads(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Returns once it has caught up. */
  void start(PolicyFile policy, UsageStore usage) throws InterruptedException {
    usage.restore(state);
    watches.start();
    loop.takeFirstLists();
    policy.begin(loop.clusterEvents()::check, loop::begin);
    thread.start();
  }

  private void run() {
    try {
      while (!closed) {
        long wait = state.locked(state.tasks()::hasDueTimer) ? 0 : TICK_MILLIS;
        loop.step(state.tasks().awaitPosted(wait));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Whether it may go on. If not, the supervisor replaces it. */
  boolean isHealthy() {
    return state.isLeader() && thread.isAlive() && watches.running();
  }

  @Override
  public void close() {
    closed = true;
    watches.close();
    thread.interrupt();
    writers.forEach(ExecutorService::shutdownNow);
    binders.shutdown();
  }
}
