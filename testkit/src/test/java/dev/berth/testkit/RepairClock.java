package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.StopReason;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import dev.berth.testkit.internal.oracle.Headcount;
import dev.berth.testkit.internal.oracle.Placements;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** The host's own reckoning of each gang's time for repair. It must see every turn. */
final class RepairClock {
  static final Duration TIMEOUT = Duration.ofMinutes(10);

  /** For each gang that runs below its minimum: when its time is up. */
  private Map<String, Instant> deadlines = new HashMap<>();

  /** A new dispatcher gives each gang its time anew. */
  void restart() {
    deadlines.clear();
  }

  /** Call before a dispatch. Each loss gives a gang its time anew. */
  void noteLosses(Host host) {
    host.gangs.values().stream()
        .filter(gang -> gang.lostAMember)
        .forEach(gang -> deadlines.remove(gang.terms.name()));
  }

  /** Asserts that no gang yields before its time is up, and that no room is kept after it. */
  void assertKept(DispatchTrace trace) {
    for (Action.Evict evict : trace.actions(Action.Evict.class)) {
      assertThat(evict.reason() != EvictionReason.BELOW_MINIMUM || isUp(evict.gang(), trace))
          .as("the time for repair is up for %s", evict)
          .isTrue();
    }
    // The pods that are stopped to start a segment again are losses too.
    trace.actions(Action.Stop.class).stream()
        .filter(stop -> stop.reason() == StopReason.SEGMENT_REPAIR)
        .filter(stop -> !Placements.keptFor(trace.gang(stop.gang()), trace.after()).isEmpty())
        .forEach(stop -> deadlines.remove(stop.gang()));
    Map<String, Instant> next = new HashMap<>();
    int steps = trace.actions().size();
    for (Gang gang : trace.gangs().values()) {
      if (!trace.live(gang, steps).isEmpty() && !Headcount.of(trace, gang, steps).hasMinimum()) {
        next.put(gang.name(), deadlines.getOrDefault(gang.name(), trace.now().plus(TIMEOUT)));
      }
      if (isUp(gang.name(), trace)) {
        assertThat(Placements.keptFor(gang, trace.after()))
            .as("kept past the time for repair")
            .isEmpty();
      }
    }
    deadlines = next;
  }

  private boolean isUp(String gang, DispatchTrace trace) {
    return !deadlines.getOrDefault(gang, Instant.MAX).isAfter(trace.now());
  }
}
