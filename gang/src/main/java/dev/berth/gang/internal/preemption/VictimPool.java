package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/** The victims among which one search chooses. */
final class VictimPool {
  /** Which allowances bind a set of victims. */
  enum Rules {
    /** All, and no queue ends below its guarantee. */
    KEEP_GUARANTEES,
    /** All. A victim may be what takes its queue over the guarantee. */
    STRADDLE,
    /** Only gangs' minimums, to find out what is in the way. */
    EXPLAIN
  }

  private final Ledger ledger;
  private final List<Victim> all;
  private final Rules rules;
  private final List<List<Victim>> bySlot = new ArrayList<>();

  VictimPool(Ledger ledger, List<Victim> all, Rules rules) {
    this.ledger = ledger;
    this.all = all;
    this.rules = rules;
  }

  List<Victim> all() {
    return all;
  }

  Rules rules() {
    return rules;
  }

  VictimPool only(Predicate<Victim> which, Rules under) {
    return new VictimPool(ledger, all.stream().filter(which).toList(), under);
  }

  /** The victims that free room on a node. */
  List<Victim> on(int slot) {
    if (bySlot.isEmpty()) {
      bySlot.addAll(Collections.nCopies(ledger.slotCount(), List.of()));
      all.forEach(this::index);
    }
    return bySlot.get(slot);
  }

  private void index(Victim victim) {
    for (int i = 0; i < victim.pods().size() && victim.kind() != Victim.Kind.DEMOTION; i++) {
      int slot = ledger.nodeOf(victim.pods().get(i)).slot();
      if (bySlot.get(slot).isEmpty()) {
        bySlot.set(slot, new ArrayList<>(4));
      }
      List<Victim> here = bySlot.get(slot);
      if (here.isEmpty() || !here.get(here.size() - 1).equals(victim)) {
        here.add(victim);
      }
    }
  }

  /** Returns a node as it would be without all of its victims. */
  NodeState cleared(int slot) {
    return without(ledger.at(slot), on(slot));
  }

  static NodeState without(NodeState node, List<Victim> victims) {
    return victims.isEmpty() ? node : node.keeping(allocation -> !anyFrees(victims, allocation));
  }

  private static boolean anyFrees(List<Victim> victims, Allocation allocation) {
    for (int i = 0; i < victims.size(); i++) {
      if (victims.get(i).frees(allocation)) {
        return true;
      }
    }
    return false;
  }
}
