package dev.berth.kubernetes.internal.serve;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.ClientApi;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A term with its watches and threads. */
final class Tenure implements AutoCloseable {
  private static final int LANES = 8;
  private static final long TICK_MILLIS = 50;

  final Term term;
  final Watches watches;

  private final List<ExecutorService> lanes = new ArrayList<>();
  private final Thread loop = threads("berth-loop").newThread(this::run);
  private final BooleanSupplier leading;
  private volatile boolean closed;

  Tenure(KubernetesClient client, Settings settings, Metrics metrics, BooleanSupplier leading) {
    this.leading = leading;
    for (int i = 0; i < LANES; i++) {
      lanes.add(Executors.newSingleThreadExecutor(threads("berth-write-" + i)));
    }
    Api api = new ClientApi(client);
    term = new Term(settings, metrics, api, lanes, () -> !closed && leading.getAsBoolean());
    watches = new Watches(client, api, term);
  }

  static ThreadFactory threads(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Returns once it has caught up. */
  void start(Policy policy) {
    watches.start();
    term.begin(policy);
    loop.start();
  }

  private void run() {
    try {
      while (!closed) {
        long wait = term.books.locked(term.books::busy) ? 0 : TICK_MILLIS;
        term.step(term.books.inbox.poll(wait, TimeUnit.MILLISECONDS));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Whether it may go on. If not, a fresh one is the remedy. */
  boolean sound() {
    return leading.getAsBoolean() && loop.isAlive() && watches.running();
  }

  @Override
  public void close() {
    closed = true;
    watches.close();
    loop.interrupt();
    lanes.forEach(ExecutorService::shutdownNow);
  }
}
