package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.evaluation.ShapeKey;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides how each shape is searched. The shared {@link BoundIndex} serves it while that is cheap.
 * Otherwise it gets an index of its own once seen twice, the most used first, within a limit on
 * memory. Counts of use halve now and then, so that unused shapes are dropped.
 */
final class ShapeCache {
  private static final int MAX_SHAPES = 4096;
  private static final int USES_BETWEEN_AGEING = 16 * MAX_SHAPES;

  /** A shape's budget grows by this much with each search, and what it leaves carries over. */
  private static final int BOXES_PER_SEARCH = 384;

  /** The wait before bounds are tried again doubles with each failure, this many times. */
  private static final int MAX_DOUBLINGS = 8;

  /** While searches stay within this many boxes, no shape's key is built or looked up. */
  static final int CHEAP_BOXES = 2 * BOXES_PER_SEARCH;

  /** After a costly search, shapes are tracked until this many in a row were cheap. */
  private static final int CHEAP_RUN = 64;

  static final class Shape {
    private int uses;
    private @Nullable ShapeIndex index;
    private int savedBoxes;
    private int retryIn;
    private int failures;

    /** Returns how many boxes this search may visit; zero while bounds are known not to pay. */
    int boxBudget(int slots) {
      if (retryIn > 0) {
        retryIn--;
        return 0;
      }
      // The cap keeps a failed search cheaper than the scan that follows it.
      int most = BOXES_PER_SEARCH + slots / 4;
      savedBoxes = uses == 1 ? most : Math.min(most, savedBoxes + BOXES_PER_SEARCH);
      return savedBoxes;
    }

    void spent(int boxesLeft) {
      if (boxesLeft < 0) {
        retryIn = (1 << failures) - 1;
        failures = Math.min(MAX_DOUBLINGS, failures + 2);
        savedBoxes = Math.max(0, savedBoxes / 2);
      } else {
        savedBoxes = boxesLeft;
        failures = Math.max(0, failures - 1);
      }
    }
  }

  private final Map<ShapeKey, Shape> shapes = new HashMap<>();
  private final List<Shape> indexed = new ArrayList<>();
  private final long memoryLimit;
  private int slots;
  private int usesSinceAgeing;
  private int cheapSearchesNeeded;

  ShapeCache(long memoryLimit) {
    this.memoryLimit = memoryLimit;
  }

  /** Counts a use of a shape, on a ledger with this many slots. */
  Shape use(ShapeKey key, int ledgerSlots) {
    if (ledgerSlots != slots) {
      indexed.forEach(shape -> shape.index = null);
      indexed.clear();
      slots = ledgerSlots;
    }
    while (shapes.size() >= MAX_SHAPES || usesSinceAgeing >= USES_BETWEEN_AGEING) {
      age();
    }
    usesSinceAgeing++;
    Shape shape = shapes.computeIfAbsent(key, unused -> new Shape());
    shape.uses++;
    return shape;
  }

  /** Whether the limit on memory has room for the shared index. */
  boolean allowsBounds(int ledgerSlots) {
    return BoundIndex.bytesFor(ledgerSlots, ledgerSlots) <= memoryLimit / 2;
  }

  /** Whether the shared index has lately served every shape cheaply. */
  boolean allShapesAreCheap() {
    return cheapSearchesNeeded == 0;
  }

  void searched(boolean cheaply) {
    cheapSearchesNeeded = cheaply ? Math.max(0, cheapSearchesNeeded - 1) : CHEAP_RUN;
  }

  /** Returns the shape's own index, or null if it is new or there is no memory for one. */
  @Nullable ShapeIndex indexOf(Shape shape) {
    if (shape.uses > 1 && shape.index == null) {
      admit(shape);
    }
    return shape.index;
  }

  void invalidate() {
    indexed.forEach(shape -> requireNonNull(shape.index).invalidate());
  }

  private void admit(Shape shape) {
    long memory = memoryLimit - (allowsBounds(slots) ? BoundIndex.bytesFor(slots, slots) : 0);
    if (indexed.size() < memory / ShapeIndex.bytesFor(slots)) {
      shape.index = new ShapeIndex(slots, null);
      indexed.add(shape);
    } else if (!indexed.isEmpty()) {
      Shape rarest = Collections.min(indexed, Comparator.comparingInt(other -> other.uses));
      if (rarest.uses < shape.uses) {
        shape.index = requireNonNull(rarest.index);
        shape.index.invalidate();
        rarest.index = null;
        indexed.set(indexed.indexOf(rarest), shape);
      }
    }
  }

  private void age() {
    usesSinceAgeing = 0;
    shapes.values().forEach(shape -> shape.uses /= 2);
    shapes.values().removeIf(shape -> shape.uses == 0);
    indexed.removeIf(shape -> shape.uses == 0);
  }
}
