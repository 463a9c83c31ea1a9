package dev.berth.gang.internal.job;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.gang.internal.undo.Undoable;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The models of the cluster's cards, and whether queues are charged by them. */
public final class CardModels implements LedgerListener {
  private final Multiset<String> cards = TreeMultiset.create();
  private final Undoable<Boolean> charged;

  CardModels(Ledger ledger) {
    charged = new Undoable<>(ledger, false);
  }

  public boolean areCharged() {
    return charged.get();
  }

  /** Call before a policy is told of any usage. */
  public void setCharged(boolean value) {
    charged.set(value);
  }

  /** Includes the empty name if some card has no model. */
  public Set<String> all() {
    return cards.elementSet();
  }

  /** Those that some member could run on. */
  Set<String> acceptedBy(Collection<Task> tasks) {
    Set<String> models = new TreeSet<>();
    boolean any = false;
    for (Task task : tasks) {
      for (GpuClaim claim : task.pod().gpuClaims()) {
        models.addAll(claim.models());
        any |= claim.models().isEmpty();
      }
    }
    models.addAll(any ? all() : Set.of());
    return models;
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    if (before.known() != after.known() || !before.node().gpus().equals(after.node().gpus())) {
      (before.known() ? before.node().gpus() : List.<Gpu>of())
          .forEach(gpu -> cards.remove(gpu.model()));
      (after.known() ? after.node().gpus() : List.<Gpu>of()).forEach(gpu -> cards.add(gpu.model()));
    }
  }
}
