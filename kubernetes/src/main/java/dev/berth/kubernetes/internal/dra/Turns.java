package dev.berth.kubernetes.internal.dra;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/**
 * The one order in which gangs allocate shared claims, so that none waits for one that waits for
 * it: those that have evicted, then those not yet tried by priority, then those passed over.
 */
final class Turns {
  private record Turn(long round, int priority, long arrival) {}

  private static final long HAS_EVICTED = -1;
  private static final Turn UNKNOWN = new Turn(0, 0, 0);
  private static final Comparator<Turn> ORDER =
      Comparator.comparingLong(Turn::round)
          .thenComparing(Turn::priority, Comparator.reverseOrder())
          .thenComparingLong(Turn::arrival);

  private final Map<String, Turn> byGang = new HashMap<>();
  private long next = 1;

  Comparator<String> order() {
    return Comparator.comparing(gang -> byGang.getOrDefault(gang, UNKNOWN), ORDER);
  }

  void add(String gang, int priority) {
    byGang.computeIfAbsent(gang, unused -> new Turn(0, priority, next++));
  }

  void remove(String gang) {
    byGang.remove(gang);
  }

  /** Returns whether that changes anything. */
  boolean moveToFront(String gang) {
    return moveTo(HAS_EVICTED, gang);
  }

  void moveToBack(String gang) {
    moveTo(next++, gang);
  }

  private boolean moveTo(long round, String gang) {
    Turn turn = byGang.get(gang);
    if (turn == null || turn.round == round) {
      return false;
    }
    byGang.put(gang, new Turn(round, turn.priority, turn.arrival));
    return true;
  }
}
