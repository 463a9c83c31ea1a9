package dev.berth.core.internal.fit;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.LedgerListener;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Which nodes a pod's tolerations, selector and affinity allow. Pods of any size share a few such
 * sets, and a changed node costs one test for each set.
 */
public final class AllowedNodes implements LedgerListener {
  private static final int MAX_SETS = 256;

  private record Allowed(NodeFit fit, BitSet slots) {}

  private final Ledger ledger;

  /** The least recently used first. */
  private final Map<Object, Allowed> byRules = new LinkedHashMap<>(16, 0.75f, true);

  private boolean listening;

  public AllowedNodes(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Returns the slots, which the caller must not change. Valid until a node changes. */
  public BitSet of(Pod pod) {
    if (!listening) {
      ledger.open(this);
      listening = true;
    }
    Allowed allowed =
        byRules.computeIfAbsent(
            List.of(pod.tolerations(), pod.nodeSelector(), pod.nodeAffinity()),
            unused -> scan(new NodeFit(pod)));
    if (byRules.size() > MAX_SETS) {
      byRules.remove(byRules.keySet().iterator().next());
    }
    return allowed.slots();
  }

  private Allowed scan(NodeFit fit) {
    BitSet slots = new BitSet(ledger.slotCount());
    for (int slot = 0; slot < ledger.slotCount(); slot++) {
      slots.set(slot, allows(fit, ledger.at(slot)));
    }
    return new Allowed(fit, slots);
  }

  private static boolean allows(NodeFit fit, NodeState node) {
    return node.known() && fit.allowedOn(node);
  }

  @Override
  public void nodeChanged(NodeState before, NodeState after) {
    byRules
        .values()
        .forEach(allowed -> allowed.slots().set(after.slot(), allows(allowed.fit(), after)));
  }

  @Override
  public void slotsMoved() {
    byRules.clear();
  }
}
