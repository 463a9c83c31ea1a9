package dev.berth.core.internal.ledger;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Walks over sets of slots. */
public final class Slots {
  private Slots() {}

  /** Returns the first slot from this one on that is in both sets, or -1. Null stands for all. */
  public static int next(BitSet one, @Nullable BitSet other, int from) {
    int slot = one.nextSetBit(from);
    while (slot >= 0 && other != null && !other.get(slot)) {
      int theirs = other.nextSetBit(slot);
      slot = theirs < 0 ? theirs : one.nextSetBit(theirs);
    }
    return slot;
  }
}
