package dev.berth.gang.model;

import dev.berth.core.decision.Reason;
import java.time.Instant;
import java.util.Optional;

/**
 * When a waiting gang starts, if no other arrives, all run as long as they state, and victims leave
 * at once. It is no promise. Immutable. Berth implements this; users only read it.
 */
public interface Estimate {
  /** As {@link GangStatus#position}. */
  int position();

  /** Absent if there is no ground for one. */
  Optional<Instant> start();

  /** Why there is no start. */
  Optional<Reason> reason();
}
