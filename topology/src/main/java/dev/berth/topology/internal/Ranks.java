package dev.berth.topology.internal;

import com.google.common.math.IntMath;
import dev.berth.core.internal.fit.NodeRanker;
import java.math.RoundingMode;

/** Packs what makes one place better than another into a ranker's rank, most important first. */
final class Ranks {
  /** Set where the cell is sound for an owner, or is nobody's bound cell for a borrower. */
  static final int PREFERRED = 1 << 14;

  static final int BEST = NodeRanker.MAX_RANK;

  /** What to add for a place that needs no new binding. */
  static final int ALREADY_BOUND = 0b111111;

  private static final int EXACT_ROOM = 16;

  private Ranks() {}

  /**
   * Ranks a place.
   *
   * @param span see {@link TightestCellFinder#span}
   * @param room see {@link TightestCellFinder#room}
   */
  static int of(boolean preferred, int span, int room) {
    int roomClass = room <= EXACT_ROOM ? room : Math.min(31, EXACT_ROOM + log2(room) - 4);
    return (preferred ? PREFERRED : 0) | (7 - span) << 11 | (31 - roomClass) << 6;
  }

  /** What to add for a new binding: best are few splits, of a damaged cell, with no borrowers. */
  static int newlyBound(int levelsSplit, boolean splitsDamaged, boolean borrowed) {
    return (7 - Math.min(7, levelsSplit)) << 2 | (splitsDamaged ? 2 : 0) | (borrowed ? 0 : 1);
  }

  private static int log2(int value) {
    return IntMath.log2(value, RoundingMode.CEILING);
  }
}
