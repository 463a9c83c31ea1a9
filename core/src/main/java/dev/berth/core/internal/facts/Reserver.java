package dev.berth.core.internal.facts;

/** An owner of reservations that may be waiting for more than terminating pods. */
public interface Reserver {
  /** Whether its reservations lie under running pods, and so collide only with permanent ones. */
  boolean outwaitsRunningPods();
}
