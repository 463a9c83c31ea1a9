package dev.berth.core.internal.search;

import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Slots;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** On a full cluster few nodes have cards free. Trying just those beats any index. */
final class FewNodesSearch {
  static final int TOO_MANY = BoundSearch.GAVE_UP;

  private static final int MAX_EVALUATED = 16;

  /** Listing the nodes with free cards pays while they are at most this part of all. */
  private static final int PARTS_OF_CLUSTER = 16;

  private final Ledger ledger;
  private final int[] found = new int[MAX_EVALUATED];

  FewNodesSearch(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Returns the slot of the best node, -1 if none fits, or {@link #TOO_MANY}. */
  int best(Evaluator evaluator, int @Nullable [] scope, Supplier<BitSet> allowed) {
    if (scope != null && scope.length == 1) {
      return evaluator.total(ledger.at(scope[0])) == Evaluator.NO_FIT ? -1 : scope[0];
    }
    Columns columns = ledger.columns();
    NodeFit fit = evaluator.fit();
    BitSet roomy = fit.candidates(columns);
    int most =
        Math.min(
            ledger.slotCount() / PARTS_OF_CLUSTER,
            scope == null ? Integer.MAX_VALUE : scope.length);
    if (roomy == null
        || columns.freeCards.countWith(fit.wholeCards()) > Math.max(MAX_EVALUATED, most)) {
      return TOO_MANY;
    }
    BitSet usable = allowed.get();
    int count = 0;
    for (int slot = Slots.next(roomy, usable, 0);
        slot >= 0;
        slot = Slots.next(roomy, usable, slot + 1)) {
      if (fit.mayFit(columns, slot) && (scope == null || Arrays.binarySearch(scope, slot) >= 0)) {
        if (count == found.length) {
          return TOO_MANY;
        }
        found[count++] = slot;
      }
    }
    int bestSlot = -1;
    long best = Evaluator.NO_FIT;
    for (int i = 0; i < count; i++) {
      long value = evaluator.total(ledger.at(found[i]));
      if (value > best) {
        best = value;
        bestSlot = found[i];
      }
    }
    return bestSlot;
  }
}
