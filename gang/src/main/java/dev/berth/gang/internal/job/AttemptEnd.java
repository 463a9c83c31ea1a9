package dev.berth.gang.internal.job;

/** What the host reports of an attempt that is over. */
public enum AttemptEnd {
  SUCCEEDED,
  /** It failed, or left as it was told to. */
  GONE,
  /** It vanished through no fault of its own. */
  LOST,
  START_FAILED
}
