package dev.berth.cli;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.ObjDoubleConsumer;

/** Says how far a run is, on a line of its own every few seconds. A short run says nothing. */
final class ProgressPrinter implements ObjDoubleConsumer<String> {
  private static final long INTERVAL = Duration.ofSeconds(3).toNanos();

  private final PrintWriter err;
  private final LongSupplier nanoTime;
  private long spoke;

  ProgressPrinter(PrintWriter err) {
    this(err, System::nanoTime);
  }

  ProgressPrinter(PrintWriter err, LongSupplier nanoTime) {
    this.err = err;
    this.nanoTime = nanoTime;
    this.spoke = nanoTime.getAsLong();
  }

  @Override
  public void accept(String name, double done) {
    long now = nanoTime.getAsLong();
    if (now - spoke >= INTERVAL) {
      spoke = now;
      err.println("berth: " + name + " " + (int) (100 * done) + "%");
      err.flush();
    }
  }
}
