package dev.berth.core.internal.ledger;

import dev.berth.core.model.Gpu;
import java.util.Arrays;
import java.util.BitSet;

/** The slots of the nodes that have cards free, by how many. On a full cluster these are few. */
public final class FreeCards {
  /** Part of a card, and then 1, 2, 4 and 8 idle ones. */
  private static final int CLASSES = 5;

  private final BitSet[] atLeast = new BitSet[CLASSES];
  private final int[] counts = new int[CLASSES];

  private final int[] nodesByIdle = new int[Gpu.MAX_PER_NODE + 1];

  /** By slot, in how many of the sets it is. */
  private final byte[] classes;

  FreeCards(int slots) {
    Arrays.setAll(atLeast, unused -> new BitSet(slots));
    classes = new byte[slots];
  }

  void set(int slot, int idleBefore, int idle, int largestShare) {
    nodesByIdle[idleBefore]--;
    nodesByIdle[idle]++;
    int before = classes[slot];
    int after = largestShare == 0 ? 0 : classOf(idle) + 1;
    for (int i = Math.min(before, after); i < Math.max(before, after); i++) {
      atLeast[i].set(slot, after > before);
      counts[i] += after > before ? 1 : -1;
    }
    classes[slot] = (byte) after;
  }

  private static int classOf(int idle) {
    return Math.min(CLASSES - 1, Integer.SIZE - Integer.numberOfLeadingZeros(idle));
  }

  /** Includes all with so many idle cards, or for zero with any share free. Do not change it. */
  public BitSet with(int idle) {
    return atLeast[classOf(idle)];
  }

  /** The size of {@link #with}. */
  public int countWith(int idle) {
    return counts[classOf(idle)];
  }

  /** How many pods of so many whole cards the idle ones could take, if nothing else mattered. */
  public int roomFor(int cardsEach) {
    int room = 0;
    for (int idle = cardsEach; idle < nodesByIdle.length; idle++) {
      room += nodesByIdle[idle] == 0 ? 0 : nodesByIdle[idle] * (idle / cardsEach);
    }
    return room;
  }
}
