package dev.berth.kubernetes.internal.sync;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The loop's pending work: timers, which need the lock, and tasks posted from any thread. */
public final class TaskQueue {
  private static final Duration LONGEST_BACKOFF = Duration.ofMinutes(5);

  private record Timer(Instant due, long order, Runnable task) {}

  private final InstantSource clock;
  private final BlockingQueue<Runnable> posted = new LinkedBlockingQueue<>();
  private final PriorityQueue<Timer> timers =
      new PriorityQueue<>(Comparator.comparing(Timer::due).thenComparingLong(Timer::order));
  private long timersSet;

  TaskQueue(InstantSource clock) {
    this.clock = clock;
  }

  public static Duration backoff(Duration first, int earlierTries) {
    return Comparators.min(first.multipliedBy(1L << Math.min(earlierTries, 16)), LONGEST_BACKOFF);
  }

  /** Has the loop run a task under the lock. */
  public void post(Runnable task) {
    posted.add(task);
  }

  public void after(Duration wait, Runnable task) {
    timers.add(new Timer(clock.instant().plus(wait), timersSet++, task));
  }

  public boolean hasDueTimer() {
    Timer first = timers.peek();
    return first != null && !first.due().isAfter(clock.instant());
  }

  /** Returns a timer that is due, or else the oldest posted task. */
  public @Nullable Runnable next() {
    return hasDueTimer() ? timers.remove().task() : posted.poll();
  }

  /** Waits for a posted task. Call it without the lock. */
  public @Nullable Runnable awaitPosted(long millis) throws InterruptedException {
    return posted.poll(millis, TimeUnit.MILLISECONDS);
  }
}
