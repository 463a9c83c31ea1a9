package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import dev.berth.core.internal.ledger.ChangeLog;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/*
 * One index of the ready nodes for all shapes, so that its upkeep does not grow with their number.
 *
 * Each family of like nodes is a binary trie over used cpu and memory, whose boxes know the range of
 * usage below them. The search is branch and bound: scores say how high they can reach in a box, and
 * a box that cannot beat the best node so far is passed over. Leaves are evaluated in full, so loose
 * bounds and filters unknown to the index cost time but never the right answer. Past a budget of
 * boxes the search gives up, and the caller uses an index of that shape instead.
 */
final class BoundIndex {
  static final int GAVE_UP = -2;

  private final Ledger ledger;
  private final Map<Family.Traits, Family> byTraits = new HashMap<>();
  private final List<Family> families = new ArrayList<>();

  private @Nullable Box[] leaves = {};

  /** The state that each leaf describes. */
  private @Nullable NodeState[] described = {};

  private long[] rootBounds = {};
  private long caughtUpTo = -1;
  private int boxesLeft;
  private long best;
  private int bestSlot;

  BoundIndex(Ledger ledger) {
    this.ledger = ledger;
  }

  static long bytesFor(int slots) {
    return 240L * slots;
  }

  /** What is left of the last search's budget; negative if it gave up. */
  int boxesLeft() {
    return boxesLeft;
  }

  /** Returns the slot of the best node, -1 if none fits, or {@link #GAVE_UP}. */
  int best(Evaluator evaluator, int budget) {
    catchUp();
    best = Evaluator.NO_FIT;
    bestSlot = -1;
    int count = families.size();
    boxesLeft = budget - count;
    rootBounds = Longs.ensureCapacity(rootBounds, count, count);
    int first = 0;
    for (int i = 0; i < count && boxesLeft >= 0; i++) {
      Family family = families.get(i);
      rootBounds[i] =
          evaluator.needs.mayFit(family)
              ? evaluator.bound(requireNonNull(family.root))
              : Evaluator.NO_FIT;
      first = rootBounds[i] > rootBounds[first] ? i : first;
    }
    // The most promising family goes first, which rules most others out at their roots.
    for (int turn = 0; turn < count && boxesLeft >= 0; turn++) {
      int i = turn == 0 ? first : turn == first ? 0 : turn;
      visit(requireNonNull(families.get(i).root), rootBounds[i], evaluator);
    }
    return boxesLeft < 0 ? GAVE_UP : bestSlot;
  }

  private void visit(Box box, long bound, Evaluator evaluator) {
    if (bound == Evaluator.NO_FIT || !beatsBest(bound, box.firstSlot) || boxesLeft < 0) {
      return;
    }
    boxesLeft -= 2;
    Box low = box.low;
    Box high = box.high;
    if (low == null || high == null) {
      consider(box.firstSlot, evaluator);
      return;
    }
    long lowBound = evaluator.bound(low);
    long highBound = evaluator.bound(high);
    if (lowBound > highBound || (lowBound == highBound && low.firstSlot < high.firstSlot)) {
      visit(low, lowBound, evaluator);
      visit(high, highBound, evaluator);
    } else {
      visit(high, highBound, evaluator);
      visit(low, lowBound, evaluator);
    }
  }

  private void consider(int slot, Evaluator evaluator) {
    long cached = evaluator.cached(ledger, slot);
    if (cached != Evaluator.NO_FIT && beatsBest(cached + evaluator.liveMax(), slot)) {
      long live = evaluator.live(ledger.at(slot));
      if (live != Evaluator.NO_FIT && beatsBest(cached + live, slot)) {
        best = cached + live;
        bestSlot = slot;
      }
    }
  }

  private boolean beatsBest(long value, int slot) {
    return value > best || (value == best && slot < bestSlot);
  }

  private void catchUp() {
    ChangeLog changes = ledger.changes();
    if (changes.reaches(caughtUpTo)) {
      for (long change = caughtUpTo; change < changes.head(); change++) {
        int slot = changes.slotIfLatest(change);
        if (slot >= 0) {
          update(slot);
        }
      }
    } else {
      byTraits.clear();
      families.clear();
      leaves = new Box[ledger.capacity()];
      described = new NodeState[ledger.capacity()];
      for (int slot = 0; slot < ledger.slotCount(); slot++) {
        update(slot);
      }
    }
    caughtUpTo = changes.head();
  }

  @SuppressWarnings(
      "ReferenceEquality") // States are immutable, and an undo brings back the very same one.
  private void update(int slot) {
    NodeState node = ledger.at(slot);
    NodeState before = described[slot];
    if (node == before) {
      return;
    }
    described[slot] = node;
    Box leaf = leaves[slot];
    Family left = leaf == null ? null : leaf.family;
    Box fork = leaf == null ? null : leaf.family.remove(leaf);
    leaves[slot] = null;
    if (node.node().ready()) {
      Family family =
          left != null && before != null && node.differsOnlyInRequestsFrom(before)
              ? left
              : familyOf(node);
      leaf = leaf == null ? new Box(family) : leaf;
      leaf.describe(family, node, slot);
      leaves[slot] = leaf;
      family.add(leaf, fork == null ? new Box(family) : fork);
    }
    if (left != null && left.root == null) {
      byTraits.remove(left.traits);
      families.remove(left);
    }
  }

  private Family familyOf(NodeState node) {
    return byTraits.computeIfAbsent(
        Family.Traits.of(node),
        traits -> {
          Family family = new Family(traits, node);
          families.add(family);
          return family;
        });
  }
}
