package dev.berth.gang.internal.pending;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.undo.Undoable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** Jobs with one signature. Once one fails on free room, all sleep until a change could help. */
final class EquivalenceClass {
  /** Whether free room is worth a search. */
  enum Wakefulness {
    ASLEEP,
    /** Woken by room on a few nodes, and asleep again without a search once that room is taken. */
    TENTATIVE,
    AWAKE
  }

  private final JobSignature signature;
  private final List<NodeFit> members;
  private final Map<String, Bucket> byQueue = new HashMap<>(2);
  private final Undoable<Wakefulness> wakefulness;

  /** Whether only more room on a node that a member could use can help. */
  private final Undoable<Boolean> local;

  private final Undoable<Long> retryPreemptionAt;

  EquivalenceClass(
      Ledger ledger,
      JobSignature signature,
      PlacementRequest request,
      BiConsumer<EquivalenceClass, Wakefulness> index) {
    this.signature = signature;
    members = ImmutableList.copyOf(Lists.transform(request.podSets(), PodSet::fit));
    wakefulness = new Undoable<>(ledger, Wakefulness.ASLEEP, value -> index.accept(this, value));
    local = new Undoable<>(ledger, false);
    retryPreemptionAt = new Undoable<>(ledger, 0L);
  }

  JobSignature signature() {
    return signature;
  }

  Map<String, Bucket> byQueue() {
    return byQueue;
  }

  boolean isAwake() {
    return wakefulness.get() != Wakefulness.ASLEEP;
  }

  boolean isLocal() {
    return local.get();
  }

  /** The last wake-up after which a plan with victims might succeed. */
  long retryPreemptionAt() {
    return retryPreemptionAt.get();
  }

  void retryPreemption(long wakeUp) {
    retryPreemptionAt.set(wakeUp);
  }

  void set(Wakefulness next) {
    if (next != wakefulness.get()) {
      wakefulness.set(next);
    }
  }

  void sleep(boolean onlyRoomHelps) {
    local.set(onlyRoomHelps);
    set(Wakefulness.ASLEEP);
  }

  boolean fitsAny(List<NodeState> nodes) {
    for (NodeFit member : members) {
      for (NodeState node : nodes) {
        if (member.fits(node)) {
          return true;
        }
      }
    }
    return false;
  }
}
