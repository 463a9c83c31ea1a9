package dev.berth.gang.internal.job;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.undo.Undoable;
import java.util.BitSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The models of the cluster's cards, and whether queues are charged by them. */
public final class CardModels implements LedgerListener {
  private final Engine engine;
  private final Undoable<Boolean> charged;

  /** A cache: by model, the slots of the nodes that have such a card. */
  private @Nullable Map<String, BitSet> slots;

  CardModels(Engine engine) {
    this.engine = engine;
    charged = new Undoable<>(engine.ledger(), false);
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
    return slots().keySet();
  }

  boolean anyNodeIsMixed() {
    return slots().values().stream().mapToInt(BitSet::cardinality).sum()
        > nodesWith(all()).cardinality();
  }

  /** The slots of the nodes that have a card of any of these. */
  public BitSet nodesWith(Set<String> models) {
    BitSet any = new BitSet();
    Maps.filterKeys(slots(), models::contains).values().forEach(any::or);
    return any;
  }

  /** Those that a pod names, or else that the nodes have which its rules allow. */
  public Set<String> acceptedBy(Pod pod) {
    Set<String> models = new TreeSet<>();
    for (GpuClaim claim : pod.gpuClaims()) {
      models.addAll(
          claim.models().isEmpty()
              ? Maps.filterValues(slots(), engine.allowedNodes(pod)::intersects).keySet()
              : claim.models());
    }
    return models;
  }

  /** Changes whenever {@link #acceptedBy} may. */
  public long version() {
    return engine.ledger().lastingChanges().head();
  }

  private Map<String, BitSet> slots() {
    if (slots == null) {
      Map<String, BitSet> found = new TreeMap<>();
      for (NodeState node : Iterables.filter(engine.ledger().nodes(), NodeState::known)) {
        node.node()
            .gpus()
            .forEach(
                gpu -> found.computeIfAbsent(gpu.model(), unused -> new BitSet()).set(node.slot()));
      }
      slots = found;
    }
    return slots;
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    if (before.known() != after.known() || !before.node().gpus().equals(after.node().gpus())) {
      slots = null;
    }
  }

  @Override
  public void slotsMoved() {
    slots = null;
  }
}
