package dev.berth.gang.internal.hold;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.preemption.Blockers;
import dev.berth.gang.internal.preemption.PreemptionCost;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableMap;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.topology.internal.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Where a hold that stands may find better room than it has. */
public final class BetterRoom {
  /** Pods age and overrun, so other nodes get better without coming free. */
  private static final Duration BETWEEN_FULL_SEARCHES = Duration.ofMinutes(5);

  /** What has happened since a hold was last searched for, and when that last covered all nodes. */
  private record Watch(UndoableSet<String> freed, Undoable<Boolean> changed, Instant searchedAll) {}

  private final DispatcherState state;
  private final Ledger ledger;
  private final UndoableMap<Job, Watch> watches;

  public BetterRoom(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
    watches = new UndoableMap<>(ledger);
    state
        .jobs()
        .subscribe(
            change -> {
              if (watches.size() > 0) {
                onChange(change);
              }
            });
  }

  private void onChange(Change change) {
    if (change instanceof Change.ReservationEnded event) {
      watches.remove(event.job());
    } else if (change instanceof Change.ClusterChanged) {
      watches.clear();
    } else if (change instanceof Change.RoomFreed event) {
      note(event.allocation().node());
    } else if (change instanceof Change.NodeChanged event) {
      note(event.node());
    } else if (change instanceof Change.PodBound) {
      watches.values().forEach(watch -> watch.changed().set(true));
    }
  }

  private void note(String node) {
    for (Watch watch : watches.values()) {
      watch.freed().add(node);
      watch.changed().set(true);
    }
  }

  /**
   * Returns those of some nodes among which to search again, or null if that would not pay. Most of
   * the time they are the held ones, and the freed ones that could replace one.
   */
  public @Nullable BitSet nodesToSearch(Job holder, BitSet nodes, Blockers blockers) {
    Watch watch = watches.get(holder);
    if (watch != null && !watch.changed().get()) {
      return null;
    }
    if (watch == null || isStale(watch)) {
      return nodes;
    }
    if (!holder.hasReservedRoom()) {
      return null;
    }
    PlacementRequest request = PlacementRequest.ofUnstarted(holder);
    BitSet found = promising(watch, request, nodes, blockers);
    if (found.isEmpty()) {
      return null;
    }
    BitSet held = new BitSet();
    ledger.reservationsOf(holder).forEach(room -> held.set(ledger.slotOf(room.node())));
    request
        .within()
        .map(state.cluster().levels()::named)
        .ifPresent(level -> addOtherDomains(level, held.nextSetBit(0), found));
    found.or(held);
    found.and(nodes);
    return found;
  }

  private BitSet promising(Watch watch, PlacementRequest request, BitSet nodes, Blockers blockers) {
    BitSet found = new BitSet();
    PreemptionCost cost = null;
    for (String name : watch.freed().elements()) {
      int slot = ledger.slotOf(name);
      if (slot >= 0 && nodes.get(slot)) {
        cost =
            cost == null
                ? blockers.costOf(requireNonNull(request.job().reservation()).inTheWay())
                : cost;
        NodeState later = blockers.afterWaiting(ledger.at(slot), cost);
        found.set(slot, Iterables.any(request.podSets(), podSet -> podSet.fit().hasRoom(later)));
      }
    }
    return found;
  }

  /** A gang that must stay in one domain can move to another only as a whole. */
  private void addOtherDomains(Level level, int heldSlot, BitSet found) {
    int[] others =
        found.stream()
            .map(level::areaOf)
            .filter(area -> area >= 0 && area != level.areaOf(heldSlot))
            .distinct()
            .toArray();
    for (int area : others) {
      for (int slot : level.areas().get(area).scope().slotsIn(ledger)) {
        found.set(slot);
      }
    }
  }

  private boolean isStale(Watch watch) {
    return !watch.searchedAll().plus(BETWEEN_FULL_SEARCHES).isAfter(state.now());
  }

  /**
   * Notes that a hold has been compared with what {@link #nodesToSearch} gave, or with {@code all}
   * nodes.
   */
  public void searched(Job holder, boolean all) {
    Watch watch = watches.get(holder);
    if (watch == null || all || watch.changed().get()) {
      watches.put(
          holder,
          new Watch(
              new UndoableSet<>(ledger),
              new Undoable<>(ledger, false),
              watch == null || all ? state.now() : watch.searchedAll()));
    }
  }
}
