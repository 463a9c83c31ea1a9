package dev.berth.core.internal.search;

import dev.berth.core.internal.ledger.ChangeLog;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.model.Resource;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One index of the ready nodes for all shapes, so that its upkeep does not grow with their number.
 * Each family of like nodes is a tree over used cpu and memory. It follows the ledger's change log
 * when it is next used.
 */
final class BoundIndex {
  private static final int FRACTION_BITS = 19;

  private final Ledger ledger;
  private final @Nullable BitSet slots;
  private final Map<Family.Traits, Family> byTraits = new HashMap<>();
  private final List<Family> families = new ArrayList<>();
  private final long[] point = new long[Forest.USED_AND_ASSUMED + 1];
  private @Nullable Family[] familyOfSlot = {};
  private Forest forest = new Forest(0, Forest.USED);
  private long caughtUpTo = -1;

  private boolean rounds = true;

  /** It has only the nodes in {@code slots}, which may change as they do, or with null all. */
  BoundIndex(Ledger ledger, @Nullable BitSet slots) {
    this.ledger = ledger;
    this.slots = slots;
  }

  /** From now on, only nodes with equal allocatable amounts share a family. */
  void stopRounding() {
    rounds = false;
    caughtUpTo = -1;
  }

  static long bytesFor(int slots, int members) {
    return 12L * slots + 148L * members;
  }

  Forest forest() {
    return forest;
  }

  List<Family> families() {
    return families;
  }

  void catchUp() {
    ChangeLog changes = ledger.changes();
    boolean current = caughtUpTo >= 0 && familyOfSlot.length == ledger.capacity();
    boolean logged = changes.reaches(caughtUpTo);
    // Trials that were undone can fill the log, and yet leave most nodes as they were.
    for (int slot = 0; current && !logged && slot < familyOfSlot.length; slot++) {
      current = update(slot);
    }
    for (long change = caughtUpTo; current && logged && change < changes.head(); change++) {
      int slot = changes.slotIfLatest(change);
      current = slot < 0 || update(slot);
    }
    // Assumed amounts get cells of their own only once some node's differ from its used ones.
    if (!current && !rebuild(Forest.USED)) {
      rebuild(Forest.USED_AND_ASSUMED);
    }
    caughtUpTo = changes.head();
  }

  private boolean rebuild(int amounts) {
    byTraits.clear();
    families.clear();
    familyOfSlot = new Family[ledger.capacity()];
    forest = new Forest(ledger.capacity(), amounts);
    for (int slot = 0; slot < ledger.slotCount(); slot++) {
      if (!update(slot)) {
        return false;
      }
    }
    return true;
  }

  /** Returns false if the forest's points cannot describe the node. */
  @SuppressWarnings("ReferenceEquality")
  private boolean update(int slot) {
    boolean isMember = slots == null || slots.get(slot);
    if (!isMember && familyOfSlot[slot] == null) {
      return true;
    }
    NodeState node = ledger.at(slot);
    if (!describe(node, slot)) {
      return false;
    }
    Family left = familyOfSlot[slot];
    NodeType type = rounds ? node.type().rounded() : node.type();
    Family joined =
        !isMember ? null : left != null && left.includes(node, type) ? left : familyOf(node, type);
    if (joined != null) {
      joined.admit(node.type());
    }
    if (left != null) {
      if (left == joined && isUnchanged(slot)) {
        return true;
      }
      forest.remove(left.tree, slot);
    }
    if (joined != null) {
      forest.add(joined.tree, point);
    }
    if (left != joined) {
      familyOfSlot[slot] = joined;
      if (left != null && forest.freeIfEmpty(left.tree)) {
        byTraits.remove(left.traits);
        families.remove(left);
      }
    }
    return true;
  }

  private boolean describe(NodeState node, int slot) {
    point[0] = node.used(Resource.CPU);
    point[1] = node.used(Resource.MEMORY);
    point[2] = node.assumed(Resource.CPU);
    point[3] = node.assumed(Resource.MEMORY);
    boolean assumedAsUsed = point[2] == point[0] && point[3] == point[1];
    long fractions = spread(point[0], node.type().cpu) << 1 | spread(point[1], node.type().memory);
    point[forest.amounts] = fractions << Forest.SLOT_BITS | slot;
    return assumedAsUsed || forest.amounts == Forest.USED_AND_ASSUMED;
  }

  private boolean isUnchanged(int slot) {
    int old = forest.pointOf(slot);
    int last = forest.amounts - 1;
    long[] cells = forest.cells;
    return cells[old] == point[0]
        && cells[old + 1] == point[1]
        && cells[old + last - 1] == point[last - 1]
        && cells[old + last] == point[last];
  }

  /** Returns the used fraction in fixed point, with a zero before each bit. */
  private static long spread(long used, long capacity) {
    double fraction = (double) Math.min(used, capacity) / (double) (capacity + 1);
    long bits = (long) (fraction * ((1 << FRACTION_BITS) - 1));
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFFL;
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FFL;
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0FL;
    bits = (bits | bits << 2) & 0x3333333333333333L;
    return (bits | bits << 1) & 0x5555555555555555L;
  }

  private @Nullable Family familyOf(NodeState node, NodeType type) {
    if (!type.ready) {
      return null;
    }
    return byTraits.computeIfAbsent(
        Family.Traits.of(node, type),
        traits -> {
          Family family = new Family(traits, forest.newTree());
          families.add(family);
          return family;
        });
  }
}
