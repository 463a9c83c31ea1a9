package dev.berth.gang.model;

import java.util.OptionalInt;

/**
 * The part of a {@link GangStatus} that needs no diagnosis. Immutable. Berth implements this; users
 * only read it.
 */
public interface GangSummary {
  String gang();

  GangStatus.State state();

  /** As {@link GangStatus#queue}. */
  String queue();

  /** As {@link GangStatus#position}. */
  OptionalInt position();
}
