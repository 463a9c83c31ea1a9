package dev.berth.core.internal.fit;

import dev.berth.core.internal.ledger.ChangeLog;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.rules.NodeRules;
import dev.berth.core.model.Pod;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which nodes a pod's tolerations, selector and affinity allow. Pods of any size share a few such
 * sets, and a changed node costs one test for each set that is used again.
 */
public final class AllowedNodes {
  private static final int MAX_SETS = 1024;

  /** One set. It keeps its identity as nodes change, so that caches can be kept for it. */
  public static final class NodeSet {
    private final NodeFit fit;
    private final BitSet slots = new BitSet();
    private int size;
    private long caughtUpTo = -1;

    private NodeSet(NodeFit fit) {
      this.fit = fit;
    }

    /** Do not change it. */
    public BitSet slots() {
      return slots;
    }

    public int size() {
      return size;
    }

    private void catchUp(Ledger ledger) {
      ChangeLog changes = ledger.lastingChanges();
      if (!changes.reaches(caughtUpTo)) {
        slots.clear();
        size = 0;
      }
      changes.forEachSince(caughtUpTo, slot -> look(slot, ledger.at(slot)));
      caughtUpTo = changes.head();
    }

    private void look(int slot, NodeState node) {
      boolean allowed = node.known() && fit.allowedOn(node);
      if (allowed != slots.get(slot)) {
        slots.set(slot, allowed);
        size += allowed ? 1 : -1;
      }
    }
  }

  private final Ledger ledger;

  /** The least recently used first. */
  private final Map<Object, NodeSet> byRules = new LinkedHashMap<>(16, 0.75f, true);

  // One decision asks many times about one pod.
  private @Nullable Pod lastPod;
  private @Nullable NodeSet lastSet;

  public AllowedNodes(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Equal for pods that are allowed on the same nodes. */
  public static Object rulesOf(Pod pod) {
    return List.of(
        pod.tolerations(), pod.nodeSelector(), pod.nodeAffinity(), NodeRules.volumesKey(pod));
  }

  /** The set is right until a node changes. */
  @SuppressWarnings("ReferenceEquality")
  public NodeSet of(Pod pod) {
    if (lastSet == null || pod != lastPod) {
      lastSet = byRules.computeIfAbsent(rulesOf(pod), unused -> new NodeSet(new NodeFit(pod)));
      lastPod = pod;
      if (byRules.size() > MAX_SETS) {
        byRules.remove(byRules.keySet().iterator().next());
      }
    }
    if (lastSet.caughtUpTo != ledger.lastingChanges().head()) {
      lastSet.catchUp(ledger);
    }
    return lastSet;
  }
}
