package dev.berth.simulator.replay;

import dev.berth.formats.trace.TraceJob;
import java.util.List;

/** The part of a run that stands for its steady state. Both ends belong to it. */
record Window(long from, long to) {
  private static final int TRIMMED_PART = 10;

  /**
   * Leaves out the first and the last tenth of the arrivals, or nothing if no time would be left.
   */
  static Window usual(List<TraceJob> byArrival) {
    int trimmed = byArrival.size() / TRIMMED_PART;
    long from = byArrival.get(trimmed).arrival().toMillis();
    long to = byArrival.get(byArrival.size() - 1 - trimmed).arrival().toMillis();
    return from < to ? new Window(from, to) : new Window(0, Long.MAX_VALUE);
  }

  boolean seesArrival(TraceJob job) {
    long arrival = job.arrival().toMillis();
    return arrival >= from && arrival <= to;
  }

  long overlap(long start, long end) {
    return Math.max(0, Math.min(end, to) - Math.max(start, from));
  }
}
