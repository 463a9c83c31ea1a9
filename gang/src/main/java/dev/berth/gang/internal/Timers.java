package dev.berth.gang.internal;

import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** What is to happen at later times, in the order set among equal times. */
final class Timers {
  private static final int FIRST_SWEEP = 64;

  private record Timer(Instant time, long sequence, BooleanSupplier matters, Runnable action) {}

  private final PriorityQueue<Timer> queue =
      new PriorityQueue<>(Comparator.comparing(Timer::time).thenComparingLong(Timer::sequence));
  private long nextSequence;
  private int sweepAt = FIRST_SWEEP;

  /** Once {@code matters} is false it must stay so, for the timer may be dropped at any time. */
  void add(Instant time, BooleanSupplier matters, Runnable action) {
    queue.add(new Timer(time, nextSequence++, matters, action));
  }

  /** Drops the timers that no longer matter, which a nearer one can hide, once enough have come. */
  void sweep() {
    if (queue.size() >= sweepAt) {
      queue.removeIf(timer -> !timer.matters().getAsBoolean());
      sweepAt = Math.max(FIRST_SWEEP, 2 * queue.size());
    }
  }

  void saveTo(Checkpoint saved) {
    saved.elements(queue);
  }

  Optional<Instant> next() {
    while (!queue.isEmpty() && !queue.element().matters().getAsBoolean()) {
      queue.remove();
    }
    return Optional.ofNullable(queue.peek()).map(Timer::time);
  }

  void runDue(Instant now) {
    while (next().filter(time -> !time.isAfter(now)).isPresent()) {
      queue.remove().action().run();
    }
  }
}
