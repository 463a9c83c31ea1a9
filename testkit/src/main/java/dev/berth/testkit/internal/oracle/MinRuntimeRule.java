package dev.berth.testkit.internal.oracle;

import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;

/** Checks that a freshly started gang keeps its minimum. */
public final class MinRuntimeRule {
  private MinRuntimeRule() {}

  /** {@code byDefault} is the dispatcher's time, for queues that state none. */
  public static void check(Eviction eviction, Duration byDefault) {
    DispatchTrace trace = eviction.trace();
    Gang victim = eviction.victim();
    if (eviction.action().wholeGang()
        && !eviction.isByAnOwner()
        && !eviction.isADrain()
        && eviction.headcount(victim).hasMinimum()) {
      Instant start = trace.startedAt(victim, eviction.planStart()).orElseThrow();
      Instant until = start.plus(trace.queueOf(victim).minRuntime().orElse(byDefault));
      eviction.require(!until.isAfter(trace.now()), "is within its minimum run time");
    }
  }
}
