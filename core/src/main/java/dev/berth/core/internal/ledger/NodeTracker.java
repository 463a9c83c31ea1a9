package dev.berth.core.internal.ledger;

import java.util.Arrays;

/**
 * Tells a cache which nodes differ from when it last looked. A trial that was undone is no change.
 */
public final class NodeTracker {
  /** Is told of one slot. A vacant one has a state that is not known. */
  @FunctionalInterface
  public interface Listener {
    void changed(int slot, NodeState before, NodeState after);
  }

  private final Ledger ledger;
  private NodeState[] seen = new NodeState[0];
  private long caughtUpTo = -1;

  public NodeTracker(Ledger ledger) {
    this.ledger = ledger;
  }

  public void catchUp(Listener listener) {
    ChangeLog changes = ledger.changes();
    if (caughtUpTo == changes.head()) {
      return;
    }
    int length = seen.length;
    if (length != ledger.capacity()) {
      for (int slot = ledger.capacity(); slot < length; slot++) {
        look(slot, NodeState.VACANT, listener);
      }
      seen = Arrays.copyOf(seen, ledger.capacity());
      Arrays.fill(seen, Math.min(length, seen.length), seen.length, NodeState.VACANT);
    }
    changes.forEachSince(caughtUpTo, slot -> look(slot, ledger.at(slot), listener));
    caughtUpTo = changes.head();
  }

  @SuppressWarnings("ReferenceEquality") // A state is immutable, so the same one has the same pods.
  private void look(int slot, NodeState node, Listener listener) {
    if (seen[slot] != node) {
      listener.changed(slot, seen[slot], node);
      seen[slot] = node;
    }
  }
}
