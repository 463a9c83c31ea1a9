package dev.berth.core.internal.facts;

/** Implemented by an owner of reservations that may overlap running pods. */
public interface Reserver {
  /** Whether it waits for running pods to end, so that only permanent pods are in its way. */
  boolean hasHold();
}
