package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides which shapes get an index: those seen twice, the most used first, within a limit on
 * memory. Counts of use halve now and then, so that yesterday's shapes make way.
 */
final class ShapeCache {
  private static final int MAX_SHAPES = 4096;
  private static final int USES_BETWEEN_AGEING = 16 * MAX_SHAPES;

  private static final class Shape {
    int uses;
    @Nullable ShapeIndex index;
  }

  private final Map<ShapeKey, Shape> shapes = new HashMap<>();
  private final List<Shape> indexed = new ArrayList<>();
  private final long memoryLimit;
  private int indexSize;
  private int usesSinceAgeing;

  ShapeCache(long memoryLimit) {
    this.memoryLimit = memoryLimit;
  }

  /** Counts a use, and returns the shape's index over this many slots if it has earned one. */
  @Nullable ShapeIndex use(ShapeKey key, int slots) {
    if (slots != indexSize) {
      indexed.forEach(shape -> shape.index = null);
      indexed.clear();
      indexSize = slots;
    }
    while (shapes.size() >= MAX_SHAPES || usesSinceAgeing >= USES_BETWEEN_AGEING) {
      age();
    }
    usesSinceAgeing++;
    Shape shape = shapes.computeIfAbsent(key, unused -> new Shape());
    if (++shape.uses > 1 && shape.index == null) {
      admit(shape);
    }
    return shape.index;
  }

  void invalidate() {
    indexed.forEach(shape -> requireNonNull(shape.index).invalidate());
  }

  private void admit(Shape shape) {
    if (indexed.size() < memoryLimit / ShapeIndex.bytesFor(indexSize)) {
      shape.index = new ShapeIndex(indexSize, null);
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
