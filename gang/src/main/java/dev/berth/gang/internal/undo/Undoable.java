package dev.berth.gang.internal.undo;

import dev.berth.core.internal.ledger.Ledger;
import java.util.function.Consumer;

/** A variable that rolls back with the ledger. Its values must be immutable. */
public final class Undoable<T> {
  private final Ledger ledger;
  private final Consumer<T> observer;
  private T value;
  private long savedAt = -1;

  public Undoable(Ledger ledger, T initial) {
    this(ledger, initial, unused -> {});
  }

  /** The observer is told of each new value, by an undo too, so that it can keep an index. */
  public Undoable(Ledger ledger, T initial, Consumer<T> observer) {
    this.ledger = ledger;
    this.value = initial;
    this.observer = observer;
  }

  public T get() {
    return value;
  }

  public void set(T next) {
    // One entry for each transaction is enough, and a long dispatch sets some values very often.
    if (!ledger.wouldUndo(savedAt)) {
      T before = value;
      long earlier = savedAt;
      savedAt = ledger.onRollback(() -> assign(before, earlier));
    }
    assign(next, savedAt);
  }

  private void assign(T next, long position) {
    value = next;
    savedAt = position;
    observer.accept(next);
  }
}
