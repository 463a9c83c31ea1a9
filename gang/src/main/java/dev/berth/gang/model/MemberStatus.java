package dev.berth.gang.model;

import dev.berth.core.model.Pod;
import java.util.Optional;

/** Where a member stood at one moment. Immutable. Berth implements this; users only read it. */
public interface MemberStatus {
  /** Later releases may add states, so give a switch a default. */
  enum State {
    /** It has no node, though room may be reserved for it. */
    WAITING,
    STARTING,
    RUNNING,
    TERMINATING,
    SUCCEEDED,
    /** It failed or was rejected, and has no retry left. */
    FAILED,
    /** It was evicted or lost with no requeue left, or its gang ended without it. */
    STOPPED
  }

  Pod pod();

  State state();

  /** How many attempts it has had, a present one included. */
  int attempts();

  /** Present while it is starting, running or terminating. */
  Optional<Attempt> attempt();
}
