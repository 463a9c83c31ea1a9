package dev.berth.gang.internal.state;

import com.google.common.collect.Comparators;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableHeap;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** The host's time, and what is to happen later. Timers for one time run in the order set. */
public final class Timers {
  private static final int FIRST_SWEEP = 64;

  private record Timer(Instant time, long sequence, BooleanSupplier matters, Runnable action) {}

  private final UndoableHeap<Timer> queue;
  private final Undoable<Instant> now;

  // Neither needs an undo: no answer depends on their values.
  private long nextSequence;
  private int sweepAt = FIRST_SWEEP;

  Timers(Ledger ledger) {
    now = new Undoable<>(ledger, Instant.EPOCH);
    queue =
        new UndoableHeap<>(
            ledger, Comparator.comparing(Timer::time).thenComparingLong(Timer::sequence));
  }

  Instant now() {
    return now.get();
  }

  /** Once {@code matters} is false it must stay so, for the timer may be dropped at any time. */
  public void schedule(Instant time, BooleanSupplier matters, Runnable action) {
    queue.add(new Timer(time, nextSequence++, matters, action));
  }

  /** Moves the time forward, never back, and runs the timers that are due. */
  public void advanceTo(Instant time) {
    now.set(Comparators.max(now(), time));
    while (next().filter(due -> !due.isAfter(now())).isPresent()) {
      queue.removeFirst().action().run();
    }
  }

  public Optional<Instant> next() {
    while (queue.size() > 0 && !queue.first().matters().getAsBoolean()) {
      queue.removeFirst();
    }
    return queue.size() == 0 ? Optional.empty() : Optional.of(queue.first().time());
  }

  /** Drops the timers that no longer matter, which a nearer one can hide, once enough have come. */
  public void sweep() {
    if (queue.size() >= sweepAt) {
      queue.removeIf(timer -> !timer.matters().getAsBoolean());
      sweepAt = Math.max(FIRST_SWEEP, 2 * queue.size());
    }
  }
}
