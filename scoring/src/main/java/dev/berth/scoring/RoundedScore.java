package dev.berth.scoring;

import dev.berth.core.plugin.Score;

/** A score that gives whole points, as its original does. */
public sealed interface RoundedScore extends Score permits AllocationScore, BalanceScore, BestFit {
  /**
   * Returns the same formula, under the same name, without any rounding. It tells apart nodes that
   * whole points would tie.
   */
  Score unrounded();
}
