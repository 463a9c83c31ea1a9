package dev.berth.gang.internal.placement;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeTracker;
import dev.berth.gang.internal.job.Job;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/** The nodes that have reserved room or terminating pods, as they would be without them. */
public final class LaterRoom {
  /** The nodes that differ once some allocations are left out. Valid until the ledger changes. */
  public static final class View {
    private final Predicate<Allocation> kept;
    private final BitSet slots = new BitSet();
    private final BitSet withCards = new BitSet();
    private final Map<Integer, NodeState> nodes = new HashMap<>();
    private final NodeTracker tracker;

    private View(Ledger ledger, Predicate<Allocation> kept) {
      this.kept = kept;
      tracker = new NodeTracker(ledger);
    }

    private View current() {
      tracker.catchUp(this::update);
      return this;
    }

    private void update(int slot, NodeState unused, NodeState node) {
      NodeState later = node.keeping(kept);
      boolean differs = later.allocationCount() < node.allocationCount();
      if (differs) {
        nodes.put(slot, later);
      } else if (slots.get(slot)) {
        nodes.remove(slot);
      }
      slots.set(slot, differs);
      withCards.set(slot, differs && later.largestFreeShare() > 0);
    }

    /**
     * Their slots, or with {@code needsCards} those that have some share free. Do not change it.
     */
    public BitSet slots(boolean needsCards) {
      return needsCards ? withCards : slots;
    }

    public NodeState at(int slot) {
      return requireNonNull(nodes.get(slot));
    }
  }

  private final View soon;
  private final View unreserved;

  LaterRoom(Ledger ledger) {
    soon =
        new View(
            ledger,
            pod -> !pod.isTerminating() && !(pod.isReserved() && Job.owning(pod).hasHold()));
    unreserved = new View(ledger, pod -> !pod.isReserved());
  }

  /** Without terminating pods and held room. */
  public View soon() {
    return soon.current();
  }

  public View unreserved() {
    return unreserved.current();
  }
}
