package dev.berth.gang.internal;

import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** What is to happen at later times, in the order set among equal times. */
final class Timers {
  private record Timer(Instant time, long sequence, BooleanSupplier matters, Runnable action) {}

  private final PriorityQueue<Timer> queue =
      new PriorityQueue<>(Comparator.comparing(Timer::time).thenComparingLong(Timer::sequence));
  private long nextSequence;

  /** Once {@code matters} is false it must stay so, for the timer may be dropped at any time. */
  void add(Instant time, BooleanSupplier matters, Runnable action) {
    queue.add(new Timer(time, nextSequence++, matters, action));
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
