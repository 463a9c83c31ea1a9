package dev.berth.testkit;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.testkit.internal.oracle.EvictionRights;
import dev.berth.testkit.internal.oracle.Headcount;
import dev.berth.testkit.internal.oracle.Obstructions;
import dev.berth.testkit.internal.oracle.Placements;
import dev.berth.testkit.internal.oracle.SharerRule;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** How often each thing happened in a soak, which shows that it was exercised. */
final class SoakCounts {
  static final String BACKFILLED = "start: backfilled";

  /** What even a short run must have seen. */
  static final List<String> EXPECTED =
      List.of(
          "event: restart",
          "event: submit a twin",
          "event: new cells",
          "event: new queues",
          "event: new profile",
          "event: new minRuntime",
          "event: holds never",
          "event: holds by default",
          "event: checkpoint",
          "event: pod refuses its eviction",
          "event: pod is gone at last",
          "event: node is replaced",
          "event: new order",
          "event: new half-life",
          "evict: for a fair share",
          "evict: with sharers",
          "event: pod has its eviction called off",
          "event: node gets other devices",
          "start: claim mig",
          "start: claim train",
          "start: claim net",
          "start: claim serve",
          "start: exclusive",
          "evict: pods with devices",
          "evict: MAINTENANCE",
          "evict: ORDER",
          "evict: bound by an enforced budget",
          "wait: USER_LIMIT",
          "wait: BEHIND_ANOTHER",
          "start: guaranteed",
          "start: extras",
          "start: card shares",
          BACKFILLED,
          "start: from a reservation",
          "evict: extras",
          "evict: PRIORITY",
          "evict: RECLAIM",
          "evict: CELL_OWNER",
          "evict: TENANT_PRIORITY",
          "evict: BACKFILL_OVERRUN",
          "evict: ELASTIC_EXTRA",
          "evict: BELOW_MINIMUM",
          "evict: MOVE",
          "start: at a destination",
          "event: pod is replaced while it leaves",
          "evict: for extras",
          "repair: room is kept",
          "repair: replacement starts on kept room",
          "evict: bound by a budget",
          "evict: past a budget",
          "record: guarantee lost",
          "wait: PLUGIN_FAILED",
          "wait: QUEUE_LIMIT",
          "wait: TENANT_QUOTA",
          "wait: HOLDING_ROOM",
          "check: read on another thread",
          "check: proposal leaves no trace");

  private final Map<String, Long> counts = new HashMap<>();

  void add(String kind) {
    counts.merge(kind, 1L, Long::sum);
  }

  private void addIf(boolean happened, String kind) {
    if (happened) {
      add(kind);
    }
  }

  void add(Turn turn) {
    add("dispatch");
    addIf(
        turn.after().placements().stream().anyMatch(Placements::isPlaceholder),
        "repair: room is kept");
    for (Action action : turn.actions()) {
      if (action instanceof Action.Start start) {
        add(turn, start);
      } else if (action instanceof Action.Wait wait) {
        add("wait: " + wait.status().reasons().get(0).code());
      } else if (action instanceof Action.UpdateRecord update) {
        Gang gang = turn.trace.gang(update.gang());
        boolean lost =
            gang.tenant().isPresent() && gang.priority() >= 0 && !update.record().guaranteed();
        add(lost ? "record: guarantee lost" : "record: other change");
      } else if (!(action instanceof Action.Evict)) {
        add("other action: " + action.getClass().getSimpleName());
      }
    }
  }

  /** Counts an eviction that has passed its checks. */
  void add(Eviction eviction, List<DisruptionBudget> budgets) {
    Action.Evict evict = eviction.action();
    add(evict.wholeGang() ? "evict: whole gang" : "evict: extras");
    add("evict: " + evict.reason());
    if (eviction.isADrain()) {
      return;
    }
    addIf(
        evict.placements().stream().anyMatch(held -> !held.devices().isEmpty()),
        "evict: pods with devices");
    addIf(
        Headcount.of(eviction.trace(), eviction.trace().gang(evict.forGang()), eviction.planStart())
            .hasMinimum(),
        "evict: for extras");
    addIf(
        evict.reason() == EvictionReason.RECLAIM && !eviction.trace().fairShares().isEmpty(),
        "evict: for a fair share");
    addIf(!SharerRule.sharersOf(eviction).isEmpty(), "evict: with sharers");
    add("in the way: " + Obstructions.check(eviction) + ", of " + evict.reason());
    addIf(EvictionRights.check(eviction, true), "evict: after an UNSEEN demotion");
    for (DisruptionBudget budget : budgets) {
      int selected = BudgetInvariants.counted(eviction, budget).size();
      addIf(selected > 0 && budget.enforced(), "evict: bound by an enforced budget");
      addIf(selected > budget.allowed(), "evict: past a budget");
      addIf(selected > 0 && !eviction.isByAnOwner(), "evict: bound by a budget");
    }
  }

  private void add(Turn turn, Action.Start start) {
    Gang gang = turn.trace.gang(start.gang());
    PlacementRecord record = start.records().values().iterator().next();
    List<Placement> before = turn.trace.heldBefore(gang);
    long running = before.stream().filter(Placements::isLive).count();
    add("start");
    addIf(
        !Placements.keptFor(gang, turn.before()).isEmpty(),
        "repair: replacement starts on kept room");
    addIf(record.guaranteed(), "start: guaranteed");
    addIf(gang.exclusive().isPresent(), "start: exclusive");
    record.devices().stream()
        .map(AllocatedDevice::claim)
        .distinct()
        .forEach(claim -> add("start: claim " + claim));
    addIf(
        record.moves() > 0 && !turn.trace.reservedBefore(gang).isEmpty() && running == 0,
        "start: at a destination");
    addIf(record.moves() > 1, "start: after several moves");
    addIf(record.backfilled() && running == 0, BACKFILLED);
    addIf(start.placements().size() > 1, "start: several pods");
    addIf(
        running + start.placements().size() > gang.minMember().orElse(Integer.MAX_VALUE),
        "start: extras");
    addIf(before.stream().anyMatch(Placements::isReserved), "start: from a reservation");
    addIf(
        start.placements().stream().anyMatch(placed -> placed.gpuCost() % Gpu.WHOLE != 0),
        "start: card shares");
  }

  long of(String kind) {
    return counts.getOrDefault(kind, 0L);
  }

  Set<String> kinds() {
    return counts.keySet();
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    new TreeMap<>(counts)
        .forEach((kind, count) -> text.append("%,12d %s%n".formatted(count, kind)));
    return text.toString();
  }
}
