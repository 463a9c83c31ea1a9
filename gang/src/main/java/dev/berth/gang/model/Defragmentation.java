package dev.berth.gang.model;

import dev.berth.core.model.Placement;
import java.util.List;
import java.util.Map;

/**
 * Moves after which waiting gangs would fit the cards that are free. All the gangs that it lists
 * stop, and then all run where it says. Immutable. Berth implements this; users only read it.
 */
public interface Defragmentation {
  /** One pod's move. A gang restarts whole, so some of its pods may come back to their node. */
  interface Move {
    String gang();

    /** What the pod holds now. */
    Placement from();

    /** What it would hold. No other pod or reservation has this room once all have moved. */
    Placement to();

    /** The waiting gang for which it makes way. */
    String forGang();
  }

  /** Every pod of every gang that would move. None moves twice. */
  List<Move> moves();

  /** The waiting gangs that would then start, in that order, each with its minimum's room. */
  Map<String, List<Placement>> starts();

  /** How many gangs would move. */
  int gangs();

  /** How many cards they hold. */
  double cards();

  /**
   * The sum of their prices as victims: {@link EvictionCost.Candidate#workLost} in card-seconds,
   * unless the dispatcher has an {@link EvictionCost}.
   */
  long workLost();

  /** False if the search met one of its bounds, so that cheaper or further moves may exist. */
  boolean exhaustive();
}
