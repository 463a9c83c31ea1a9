package dev.berth.gang.internal.pending;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.placement.LaterRoom;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The nodes that have gained room since the last dispatch ended. A job that failed before can now
 * succeed only with a member on one of them, so the backlog tests its classes against these few.
 */
final class FreedRoom {
  /** How far ahead a node is seen. */
  enum View {
    /** As it is. */
    NOW,
    /** Without its terminating pods and held room. */
    SOON,
    /** The same, for every node that has either or is closed by them, gained room or not. */
    ALL_SOON,
    /** With only its permanent pods. */
    EMPTIED
  }

  private final DispatcherState state;
  private final Ledger ledger;
  private final UndoableSet<String> nodes;
  private final Undoable<Boolean> grown;

  /** Each time that nodes are added has a number, and none is used twice, even after a rollback. */
  private final Undoable<Long> version;

  private final Undoable<Long> versionBeforeDispatch;
  private long lastVersion;
  private long firstOfDispatch = Long.MAX_VALUE;

  /** For each hold that has an expected start, the time until then. */
  private Map<Job, Duration> backfillTimes = Map.of();

  // Worked out on demand, and valid until the next refresh.
  private final Map<View, List<NodeState>> views = new EnumMap<>(View.class);
  private final Map<View, List<NodeState>> viewsWithCards = new EnumMap<>(View.class);

  private BitSet openingSoon = new BitSet();
  private long refreshes;

  FreedRoom(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
    nodes = new UndoableSet<>(ledger);
    grown = new Undoable<>(ledger, false);
    version = new Undoable<>(ledger, 0L);
    versionBeforeDispatch = new Undoable<>(ledger, 0L);
  }

  void add(String node) {
    nodes.add(node);
    grown.set(true);
  }

  void beginDispatch() {
    firstOfDispatch = lastVersion + 1;
  }

  /** Call before classes are tested, after any change but a start. */
  void update() {
    backfillTimes = new HashMap<>();
    for (Job holder : state.jobs().holders()) {
      new Backfill(state)
          .expectedStart(holder)
          .ifPresent(start -> backfillTimes.put(holder, Duration.between(state.now(), start)));
    }
    if (grown.get()) {
      grown.set(false);
      version.set(++lastVersion);
    }
    refresh();
  }

  /** Call after a start. */
  void refresh() {
    views.clear();
    viewsWithCards.clear();

    refreshes++;
  }

  /** Call when every job that these nodes could help has been tried. */
  void clear() {
    backfillTimes = Map.of();
    if (!nodes.elements().isEmpty()) {
      nodes.drain();
      versionBeforeDispatch.set(version());
    }
    refresh();
  }

  boolean hasNodes() {
    return !nodes.elements().isEmpty();
  }

  long version() {
    return version.get();
  }

  /** Whether some node that gained room after a version is no longer among these. */
  boolean hasLostNodesSince(long earlier) {
    return earlier != versionBeforeDispatch.get() && earlier < firstOfDispatch;
  }

  /** Changes whenever the views may have. */
  long refreshes() {
    return refreshes;
  }

  /** The run times up to which each hold can be backfilled. */
  Map<Job, Duration> backfillTimes() {
    return backfillTimes;
  }

  /** Negative for a job that has no hold with an expected start. */
  long backfillSeconds(Job holder) {
    Duration time = backfillTimes.get(holder);
    return time == null ? -1 : time.toSeconds();
  }

  /** With {@code needsCards}, only those that have some share of a card free. */
  List<NodeState> nodes(View view, boolean needsCards) {
    return (needsCards ? viewsWithCards : views)
        .computeIfAbsent(view, unused -> list(view, needsCards));
  }

  private List<NodeState> list(View view, boolean needsCards) {
    List<NodeState> found = new ArrayList<>();
    if (view == View.ALL_SOON) {
      if (state.jobs().index().anyTerminating() || !state.jobs().holders().isEmpty()) {
        LaterRoom.View soon = state.cluster().laterRoom().soon();
        soon.slots(needsCards).stream().forEach(slot -> found.add(soon.at(slot)));
        openingSoon = state.cluster().exclusive().slotsOpeningSoon();
        openingSoon.stream()
            .filter(slot -> !soon.slots(false).get(slot))
            .mapToObj(ledger::at)
            .filter(node -> !needsCards || node.largestFreeShare() > 0)
            .forEach(found::add);
      }
      return found;
    }
    for (String name : nodes.elements()) {
      NodeState node = ledger.node(name);
      node = node == null ? null : seen(node, view);
      if (node != null && (!needsCards || node.largestFreeShare() > 0)) {
        found.add(node);
      }
    }
    return found;
  }

  /**
   * For a node of {@link View#ALL_SOON}: whether an exclusive gang that will go keeps it closed.
   */
  boolean isClosedForNow(NodeState node) {
    return openingSoon.get(node.slot());
  }

  private NodeState seen(NodeState node, View view) {
    if (view == View.SOON) {
      LaterRoom.View soon = state.cluster().laterRoom().soon();
      return soon.slots(false).get(node.slot()) ? soon.at(node.slot()) : node;
    }
    return view == View.NOW ? node : node.keeping(Allocation::permanent);
  }

  /** At most how many members of so many whole cards the whole cluster has idle ones for. */
  int roomFor(int cardsEach, View view) {
    if (cardsEach == 0 || view == View.EMPTIED) {
      return Integer.MAX_VALUE;
    }
    int room = ledger.columns().freeCards.roomFor(cardsEach);
    for (NodeState later : view == View.NOW ? List.<NodeState>of() : nodes(View.ALL_SOON, true)) {
      room +=
          later.idleGpus().size() / cardsEach - ledger.columns().idleGpus[later.slot()] / cardsEach;
    }
    return room;
  }
}
