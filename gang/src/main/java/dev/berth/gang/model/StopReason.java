package dev.berth.gang.model;

/** Why pods are stopped, other than for a preemptor. Later releases may add more. */
public enum StopReason {
  CANCELLED,
  SUSPENDED,
  /** The gang can no longer meet its minimum. */
  GANG_FAILED,
  /** Their start was not confirmed in time. */
  START_TIMEOUT,
  /** The gang stayed partly started for too long. */
  GANG_TIMEOUT,
  /**
   * Their segment has lost a member for which its domain has no room, and starts again in another.
   */
  SEGMENT_REPAIR
}
