package dev.berth.core.internal.ledger;

/**
 * Changes that stand or fall together; closing without {@link #commit} undoes them. One that begins
 * inside another is a savepoint: its commit lasts only if the outer one commits too.
 */
public final class Transaction implements AutoCloseable {
  private final Ledger ledger;
  private final int mark;
  private final int outerMark;
  private final int depth;
  private final long version;
  private boolean committed;

  Transaction(Ledger ledger, int mark, int outerMark, int depth, long version) {
    this.version = version;
    this.ledger = ledger;
    this.mark = mark;
    this.outerMark = outerMark;
    this.depth = depth;
  }

  public void commit() {
    committed = true;
  }

  /** Undoes everything since the beginning, and stays open. */
  public void rollback() {
    ledger.undoTo(mark, version);
  }

  @Override
  public void close() {
    if (!committed) {
      rollback();
    }
    ledger.end(depth, outerMark);
  }
}
