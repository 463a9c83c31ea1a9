package dev.berth.gang.internal.pending;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableSet;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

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
    /** The same, for every node that has either, whether or not it has gained room. */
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

  /** The holds' expected starts, by the holder's name. */
  private final Undoable<Map<String, Instant>> expectedStarts;

  // Worked out on demand, and valid until the next refresh.
  private final Map<View, List<NodeState>> views = new EnumMap<>(View.class);
  private final Map<View, List<NodeState>> viewsWithCards = new EnumMap<>(View.class);
  private final Map<View, int[]> nodesByIdleCards = new EnumMap<>(View.class);
  private long refreshes;

  FreedRoom(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
    nodes = new UndoableSet<>(ledger);
    grown = new Undoable<>(ledger, false);
    version = new Undoable<>(ledger, 0L);
    versionBeforeDispatch = new Undoable<>(ledger, 0L);
    expectedStarts = new Undoable<>(ledger, Map.of());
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
    List<Job> holders = state.jobs().holders();
    if (!holders.isEmpty() || !expectedStarts.get().isEmpty()) {
      noteExpectedStarts(holders);
    }
    if (grown.get()) {
      grown.set(false);
      version.set(++lastVersion);
    }
    refresh();
  }

  /** Held room is new room to a job that can now end in time. */
  private void noteExpectedStarts(List<Job> holders) {
    Map<String, Instant> starts = new HashMap<>();
    for (Job holder : holders) {
      new Backfill(state)
          .expectedStart(holder)
          .filter(state.now()::isBefore)
          .ifPresent(
              start -> {
                starts.put(holder.name(), start);
                if (start.isAfter(expectedStarts.get().getOrDefault(holder.name(), Instant.MIN))) {
                  ledger.reservationsOf(holder).forEach(room -> add(room.node()));
                }
              });
    }
    expectedStarts.set(Map.copyOf(starts));
  }

  /** Call after a start. */
  void refresh() {
    views.clear();
    viewsWithCards.clear();
    nodesByIdleCards.clear();
    refreshes++;
  }

  /** Call when every job that these nodes could help has been tried. */
  void clear() {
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

  /** The longest run time that some hold could take as backfill. */
  Duration longestBackfill() {
    return expectedStarts.get().values().stream()
        .max(Comparator.naturalOrder())
        .map(start -> Duration.between(state.now(), start))
        .orElse(Duration.ZERO);
  }

  List<NodeState> nodes(View view) {
    return views.computeIfAbsent(
        view,
        unused ->
            (view == View.ALL_SOON
                    ? withLaterRoom()
                    : nodes.elements().stream().map(ledger::node).filter(Objects::nonNull))
                .map(node -> seen(node, view))
                .toList());
  }

  /** Those of the nodes that have room on some card. */
  List<NodeState> nodesWithCards(View view) {
    return viewsWithCards.computeIfAbsent(
        view, unused -> nodes(view).stream().filter(node -> !lacksCards(node)).toList());
  }

  private Stream<NodeState> withLaterRoom() {
    return Stream.concat(
            state.jobs().terminating().stream(),
            state.jobs().holders().stream()
                .flatMap(holder -> ledger.reservationsOf(holder).stream()))
        .map(ledger::nodeOf)
        .distinct();
  }

  /**
   * Whether no claim on a card fits a node. One for memory alone fits a card whose shares are all
   * given.
   */
  private static boolean lacksCards(NodeState node) {
    return node.largestFreeShare() == 0
        && node.allocations().stream()
            .allMatch(pod -> Iterables.all(pod.pod().gpuClaims(), GpuClaim::isWhole));
  }

  private static NodeState seen(NodeState node, View view) {
    return switch (view) {
      case NOW -> node;
      case SOON, ALL_SOON ->
          node.keeping(
              pod -> !pod.isTerminating() && !(pod.isReserved() && Job.owning(pod).hasHold()));
      case EMPTIED -> node.keeping(Allocation::permanent);
    };
  }

  /** False if the whole cluster has too few idle cards for so many members of so many each. */
  boolean hasCards(int members, int cardsEach, View view) {
    if (members <= 1 || cardsEach == 0 || view == View.EMPTIED) {
      return true;
    }
    int[] counts =
        nodesByIdleCards.computeIfAbsent(
            view == View.NOW ? view : View.SOON, this::countByIdleCards);
    long room = 0;
    for (int cards = cardsEach; cards < counts.length; cards++) {
      room += counts[cards] == 0 ? 0 : (long) counts[cards] * (cards / cardsEach);
    }
    return room >= members;
  }

  private int[] countByIdleCards(View view) {
    int[] counts = new int[Gpu.MAX_PER_NODE + 1];
    int[] idle = ledger.columns().idleGpus;
    for (int slot = 0; slot < ledger.slotCount(); slot++) {
      if (idle[slot] > 0) {
        counts[idle[slot]]++;
      }
    }
    if (view == View.SOON) {
      for (NodeState node : nodes(View.ALL_SOON)) {
        counts[idle[node.slot()]]--;
        counts[node.idleGpus().size()]++;
      }
    }
    return counts;
  }
}
