package dev.berth.core.internal.ledger;

import java.util.function.IntConsumer;

/**
 * Which slots changed, in order, so that caches can catch up when they are next used. It only goes
 * forward: an undo is logged like any other change.
 */
public final class ChangeLog {
  private static final int SUPERSEDED = -1;

  private int[] ring = new int[1];
  private long[] latest = new long[0];
  private long head;
  private long oldest;

  /** Makes room for this many slots, and forgets the past so that every cache starts afresh. */
  void reset(int slots) {
    ring = new int[Integer.highestOneBit(slots) << 1];
    latest = new long[slots];
    oldest = ++head;
  }

  void add(int slot) {
    if (reaches(latest[slot])) {
      ring[(int) latest[slot] & (ring.length - 1)] = SUPERSEDED;
    }
    ring[(int) head & (ring.length - 1)] = slot;
    latest[slot] = head++;
  }

  /** The position that the next change will get. */
  public long head() {
    return head;
  }

  /** Whether every change from this position on is still known. */
  public boolean reaches(long position) {
    return position >= oldest && head - position <= ring.length;
  }

  /** Returns the slot that changed at this position, or -1 if it changed again later. */
  public int slotIfLatest(long position) {
    return ring[(int) position & (ring.length - 1)];
  }

  /**
   * Offers once each slot that changed from a position on, or every slot if that is not known. The
   * action must change none.
   */
  public void forEachSince(long position, IntConsumer action) {
    if (!reaches(position)) {
      for (int slot = 0; slot < latest.length; slot++) {
        action.accept(slot);
      }
      return;
    }
    for (long change = position; change < head; change++) {
      int slot = slotIfLatest(change);
      if (slot != SUPERSEDED) {
        action.accept(slot);
      }
    }
  }
}
