package dev.berth.gang.internal.undo;

import dev.berth.core.internal.ledger.Ledger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** A set in insertion order that rolls back with the ledger. */
public final class UndoableSet<T> {
  private final UndoableMap<T, T> map;

  public UndoableSet(Ledger ledger) {
    map = new UndoableMap<>(ledger);
  }

  public void add(T element) {
    if (!map.containsKey(element)) {
      map.put(element, element);
    }
  }

  public void remove(T element) {
    map.remove(element);
  }

  public void set(T element, boolean present) {
    if (present) {
      add(element);
    } else if (map.size() > 0) {
      remove(element);
    }
  }

  public boolean contains(T element) {
    return map.containsKey(element);
  }

  /** Read-only, and valid until the set changes. */
  public Collection<T> elements() {
    return map.values();
  }

  /** Empties the set, and returns what it held. */
  public List<T> drain() {
    List<T> all = map.size() == 0 ? List.of() : new ArrayList<>(map.values());
    all.forEach(map::remove);
    return all;
  }
}
