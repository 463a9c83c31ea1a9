package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.Dispatcher;
import dev.berth.queue.Queues;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Two threads that take and read snapshots while the host goes on changing the dispatcher. */
final class Readers implements AutoCloseable {
  private static final int THREADS = 2;

  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private final Deque<Future<?>> reads = new ArrayDeque<>();
  private final SoakCounts counts;

  Readers(SoakCounts counts) {
    this.counts = counts;
  }

  /** Sets each idle thread reading, and throws what an earlier read threw. */
  void readDuring(Host host) {
    while (!reads.isEmpty() && reads.element().isDone()) {
      finishOldest();
    }
    Dispatcher dispatcher = host.dispatcher();
    Queues queues = host.queues().orElseThrow();
    Optional<String> gang = host.gangs.keySet().stream().findFirst();
    ClusterView shared = dispatcher.snapshot();
    List<Placement> expected = List.copyOf(shared.placements());
    while (reads.size() < THREADS) {
      reads.add(
          threads.submit(
              () -> {
                Invariants.assertBooksBalance(dispatcher.snapshot());
                gang.ifPresent(dispatcher::status);
                queues.usage();
                assertThat(shared.placements()).isEqualTo(expected);
                expected.forEach(
                    held -> assertThat(shared.placement(held.pod().name())).contains(held));
              }));
    }
  }

  void await() {
    while (!reads.isEmpty()) {
      finishOldest();
    }
  }

  private void finishOldest() {
    Futures.getUnchecked(reads.remove());
    counts.add("check: read on another thread");
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
