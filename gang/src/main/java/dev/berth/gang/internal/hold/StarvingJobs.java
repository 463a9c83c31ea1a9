package dev.berth.gang.internal.hold;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import dev.berth.gang.internal.undo.UndoableMap;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that have waited long enough to hold room, and whether anything has happened to them.
 */
public final class StarvingJobs {
  private static final Comparator<Entry> LONGEST_WAITING =
      Comparator.comparing((Entry entry) -> entry.since)
          .thenComparingLong(entry -> entry.sequence)
          .thenComparing(entry -> entry.job.name());
  private static final Comparator<Entry> WITHIN_QUEUE =
      Comparator.comparingInt((Entry entry) -> entry.priority)
          .reversed()
          .thenComparing(LONGEST_WAITING);

  /** A job that could not hold is tried again once its wait has grown by this part. */
  private static final int RETRY_PARTS_OF_WAIT = 10;

  /** The jobs of one queue that compete for the same room. */
  private record Line(String queue, String owner) {}

  /** A job with the terms that it is sorted by, and a cache of the nodes that it could use. */
  private static final class Entry {
    final Job job;
    final Line line;
    final int priority;
    final Instant since;
    final long sequence;
    BitSet usable = new BitSet();
    long usableAt = -1;
    long usableLayout = -1;

    Entry(Job job, String queue) {
      this.job = job;
      this.line = new Line(queue, ownerOf(job));
      this.priority = job.priority();
      this.since = job.waitingSince();
      this.sequence = job.sequence();
    }
  }

  private final DispatcherState state;
  private final Ledger ledger;
  private final Map<Line, NavigableSet<Entry>> byQueue = new HashMap<>();
  private final UndoableMap<Job, Entry> entries;
  private final UndoableMap<Job, Instant> retryAt;

  /** By queue: until when its last turn counts against it. */
  private final UndoableMap<String, Instant> recentTurns;

  private final Undoable<Boolean> due;
  private final Undoable<Boolean> roomChanged;

  /** Names the state of the nodes. No number is used twice, even after a rollback. */
  private final Undoable<Long> nodesVersion;

  private long lastVersion;

  public StarvingJobs(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
    entries = new UndoableMap<>(ledger);
    retryAt = new UndoableMap<>(ledger);
    recentTurns = new UndoableMap<>(ledger);
    due = new Undoable<>(ledger, false);
    roomChanged = new Undoable<>(ledger, false);
    nodesVersion = new Undoable<>(ledger, 0L);
    state
        .jobs()
        .subscribe(
            change -> {
              if (entries.size() > 0) {
                onChange(change);
              }
            });
  }

  private void onChange(Change change) {
    if (change instanceof Change.JobChanged event) {
      remove(event.job());
    } else if (change instanceof Change.JobRemoved event) {
      remove(event.job());
    } else if (change instanceof Change.JobStarted event) {
      remove(event.job());
      due.set(true);
    } else if (change instanceof Change.JobReserved event && !event.job().hasHold()) {
      remove(event.job());
    } else if (change instanceof Change.ReservationEnded) {
      retryAt.clear();
      due.set(true);
    } else if (change instanceof Change.RoomFreed event) {
      roomChanged(event.allocation().permanent());
    } else if (change instanceof Change.PodBound event) {
      roomChanged(event.pod().kind().permanent());
    } else if (change instanceof Change.ClusterChanged || change instanceof Change.NodeChanged) {
      roomChanged(true);
    } else if (change instanceof Change.ReviewDue || change instanceof Change.BecameEvictable) {
      due.set(true);
    }
  }

  private void roomChanged(boolean forGood) {
    due.set(true);
    roomChanged.set(true);
    if (forGood) {
      nodesVersion.set(++lastVersion);
      retryAt.clear();
    }
  }

  /** Returns when a job will have waited long enough to hold room, or null if it never may. */
  public @Nullable Instant starvesAt(Job job) {
    Duration wait = state.holds().after();
    return wait == null || job.opportunistic() ? null : job.waitingSince().plus(wait);
  }

  /** A tenant's guaranteed jobs compete only with each other. All others have the empty owner. */
  public static String ownerOf(Job job) {
    return job.guaranteed() ? job.spec().tenant().orElseThrow() : "";
  }

  public void add(Job job) {
    Entry entry = new Entry(job, state.queueOf(job));
    remove(job);
    entries.put(job, entry);
    ledger.onRollback(() -> index(entry, false));
    index(entry, true);
    due.set(true);
    state.jobs().requestReview();
  }

  public void remove(Job job) {
    Entry entry = entries.remove(job);
    if (entry != null) {
      ledger.onRollback(() -> index(entry, true));
      index(entry, false);
      retryAt.remove(job);
      if (!byQueue.containsKey(entry.line)) {
        recentTurns.remove(entry.line.queue());
      }
      due.set(true);
    }
  }

  private void index(Entry entry, boolean present) {
    NavigableSet<Entry> queue =
        byQueue.computeIfAbsent(entry.line, unused -> new TreeSet<>(WITHIN_QUEUE));
    var unused = present ? queue.add(entry) : queue.remove(entry);
    if (queue.isEmpty()) {
      byQueue.remove(entry.line);
    }
  }

  public boolean isDue() {
    return due.get();
  }

  /** Whether a hold might now find better room. */
  public boolean roomChanged() {
    return roomChanged.get();
  }

  public void reviewed() {
    due.set(false);
    roomChanged.set(false);
  }

  /** Each queue's jobs by priority and wait, and of the queues' first jobs the longest waiting. */
  public Cursor inOrder() {
    return new Cursor();
  }

  /** Valid until a job comes or goes. */
  public final class Cursor {
    private final PriorityQueue<Entry> heads = new PriorityQueue<>(LONGEST_WAITING);
    private @Nullable Entry last;

    private Cursor() {
      byQueue.values().forEach(queue -> heads.add(queue.first()));
    }

    public @Nullable Job next() {
      Entry following = last == null ? null : requireNonNull(byQueue.get(last.line)).higher(last);
      if (following != null) {
        heads.add(following);
      }
      last = heads.poll();
      return last == null ? null : last.job;
    }

    /**
     * Leaves out the rest of the last job's queue, as far as it has the same {@link #ownerOf
     * owner}.
     */
    public void skipQueue() {
      last = null;
    }
  }

  /** Notes that a job has no room to hold, even if running pods end. */
  public void cannotHold(Job job) {
    retryAt.put(
        job,
        state
            .now()
            .plus(Duration.between(job.waitingSince(), state.now()).dividedBy(RETRY_PARTS_OF_WAIT))
            .plusNanos(1));
  }

  public boolean isWorthTrying(Job job) {
    Instant time = retryAt.get(job);
    return time == null || !time.isAfter(state.now());
  }

  public boolean hadRecentTurn(String queue) {
    return recentTurns.containsKey(queue);
  }

  /** Notes that a job of this queue goes ahead of the order. */
  public void noteTurn(String queue) {
    Instant until = state.now().plus(requireNonNull(state.holds().after()));
    if (until.isAfter(state.now()) && !hadRecentTurn(queue)) {
      recentTurns.put(queue, until);
      state
          .timers()
          .schedule(
              until,
              () -> until.equals(recentTurns.get(queue)),
              () -> {
                recentTurns.remove(queue);
                state.jobs().requestReview();
              });
    }
  }

  /**
   * Returns the slots of the nodes on which a member would fit if they were empty. Do not change
   * it.
   */
  public BitSet usableNodes(Job job) {
    Entry entry = requireNonNull(entries.get(job));
    if (entry.usableAt != nodesVersion.get() || entry.usableLayout != ledger.layout()) {
      PlacementRequest request = PlacementRequest.ofUnstarted(job);
      entry.usable = new BitSet();
      for (PodSet podSet : request.podSets()) {
        boolean plain = podSet.fit().roomInColumns;
        state.cluster().allowedNodes(request, podSet).stream()
            .filter(
                slot ->
                    podSet.fit().mayFitEmptied(ledger.columns(), slot)
                        && (plain || podSet.fit().fitsEmptied(ledger.at(slot))))
            .forEach(entry.usable::set);
      }
      entry.usableAt = nodesVersion.get();
      entry.usableLayout = ledger.layout();
    }
    return entry.usable;
  }
}
