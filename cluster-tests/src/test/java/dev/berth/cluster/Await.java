package dev.berth.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for conditions. The deadline is far beyond any healthy run, however loaded the machine. */
final class Await {
  private static final Duration DEADLINE = Duration.ofSeconds(60);
  private static final Duration INTERVAL = Duration.ofMillis(40);

  private Await() {}

  /** Repeats the assertions until they hold, and past the deadline throws their last failure. */
  static void eventually(Runnable assertions) {
    long end = System.nanoTime() + DEADLINE.toNanos();
    while (true) {
      long start = System.nanoTime();
      try {
        assertions.run();
        return;
      } catch (AssertionError notYet) {
        if (System.nanoTime() - end > 0) {
          throw notYet;
        }
        // On a busy machine, leave most of the time to the processes that we wait for.
        Uninterruptibles.sleepUninterruptibly(INTERVAL.plusNanos(2 * (System.nanoTime() - start)));
      }
    }
  }

  static void until(String what, BooleanSupplier condition) {
    eventually(() -> assertThat(condition.getAsBoolean()).as("waiting until %s", what).isTrue());
  }

  /** Repeats the assertions for a while, to show that something does not happen. */
  static void throughout(Duration period, Runnable assertions) {
    long end = System.nanoTime() + period.toNanos();
    do {
      Uninterruptibles.sleepUninterruptibly(period.dividedBy(5));
      assertions.run();
    } while (System.nanoTime() - end < 0);
  }
}
