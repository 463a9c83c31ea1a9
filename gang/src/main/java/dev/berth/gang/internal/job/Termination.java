package dev.berth.gang.internal.job;

import dev.berth.gang.model.StopReason;
import org.jspecify.annotations.Nullable;

/**
 * Why a pod is leaving.
 *
 * @param stop null unless the cause is {@link Cause#STOP}
 * @param overdue whether it has taken so long that plans no longer count on its room
 */
public record Termination(Cause cause, @Nullable StopReason stop, boolean overdue) {
  /** Who wants it gone. */
  public enum Cause {
    HOST,
    EVICTION,
    /** An eviction after which the member waits again. */
    EVICTION_WITH_REQUEUE,
    STOP,
    /** An eviction after which the member runs elsewhere, and which uses no requeue. */
    MOVE
  }

  public static Termination by(Cause cause) {
    return new Termination(cause, null, false);
  }

  public static Termination forStop(StopReason reason) {
    return new Termination(Cause.STOP, reason, false);
  }

  public boolean isEviction() {
    return cause == Cause.EVICTION || cause == Cause.EVICTION_WITH_REQUEUE || cause == Cause.MOVE;
  }

  /** Whether the pod is stopped only to be started again, which the host may refuse. */
  public boolean isRestart() {
    return isTimeout() || stop == StopReason.SEGMENT_REPAIR;
  }

  public boolean isTimeout() {
    return stop == StopReason.START_TIMEOUT || stop == StopReason.GANG_TIMEOUT;
  }
}
