package dev.berth.gang.model;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Instant;

/** The bound on stated times, which keeps a time plus a run time or a wait from overflowing. */
final class Times {
  private static final Instant END = Instant.parse("+10000-01-01T00:00:00Z");

  private Times() {}

  static Instant check(String what, Instant time) {
    checkArgument(time.isBefore(END), "%s is %s; use a time before the year 10000", what, time);
    return time;
  }
}
