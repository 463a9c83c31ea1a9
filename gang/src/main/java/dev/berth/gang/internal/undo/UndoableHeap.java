package dev.berth.gang.internal.undo;

import dev.berth.core.internal.ledger.Ledger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A priority queue that rolls back with the ledger. Undo compares nothing, so it works even when a
 * user's comparator is what threw.
 */
public final class UndoableHeap<T> {
  /** An element, by which it can be removed again. */
  public static final class Handle<T> {
    private final T value;
    private int index;

    private Handle(T value) {
      this.value = value;
    }
  }

  private final Ledger ledger;
  private final Comparator<T> order;
  private final List<Handle<T>> heap = new ArrayList<>(1);

  public UndoableHeap(Ledger ledger, Comparator<T> order) {
    this.ledger = ledger;
    this.order = order;
  }

  public int size() {
    return heap.size();
  }

  public T first() {
    return heap.get(0).value;
  }

  /** Returns the first element that passes a test, or null. */
  public @Nullable T firstThat(Predicate<T> test) {
    return firstFrom(0, test, null);
  }

  /** Nothing below an element comes before it. */
  private @Nullable T firstFrom(int at, Predicate<T> test, @Nullable T best) {
    T value = at < heap.size() ? heap.get(at).value : null;
    if (value == null || (best != null && order.compare(best, value) <= 0)) {
      return best;
    }
    return test.test(value)
        ? value
        : firstFrom(2 * at + 2, test, firstFrom(2 * at + 1, test, best));
  }

  public Handle<T> add(T value) {
    Handle<T> handle = new Handle<>(value);
    handle.index = heap.size();
    heap.add(handle);
    ledger.onRollback(() -> heap.remove(heap.size() - 1));
    sift(handle.index);
    return handle;
  }

  public T removeFirst() {
    Handle<T> first = heap.get(0);
    remove(first);
    return first.value;
  }

  public void remove(Handle<T> handle) {
    int gap = handle.index;
    swap(gap, heap.size() - 1);
    heap.remove(heap.size() - 1);
    ledger.onRollback(() -> heap.add(handle));
    if (gap < heap.size()) {
      sift(gap);
    }
  }

  public void removeIf(Predicate<T> test) {
    heap.stream().filter(handle -> test.test(handle.value)).toList().forEach(this::remove);
  }

  private void sift(int start) {
    int at = start;
    for (; at > 0 && precedes(at, (at - 1) / 2); at = (at - 1) / 2) {
      swap(at, (at - 1) / 2);
    }
    while (2 * at + 1 < heap.size()) {
      int left = 2 * at + 1;
      int child = left + 1 < heap.size() && precedes(left + 1, left) ? left + 1 : left;
      if (!precedes(child, at)) {
        break;
      }
      swap(at, child);
      at = child;
    }
  }

  private boolean precedes(int one, int other) {
    return order.compare(heap.get(one).value, heap.get(other).value) < 0;
  }

  private void swap(int one, int other) {
    ledger.onRollback(() -> exchange(one, other));
    exchange(one, other);
  }

  private void exchange(int one, int other) {
    Collections.swap(heap, one, other);
    heap.get(one).index = one;
    heap.get(other).index = other;
  }
}
