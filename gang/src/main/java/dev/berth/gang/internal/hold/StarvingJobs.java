package dev.berth.gang.internal.hold;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.ledger.ChangeLog;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Slots;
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
  private static final Comparator<Entry> LONGEST_WAITING = StarvingJobs::compareWaits;
  private static final Comparator<Entry> WITHIN_QUEUE =
      (one, other) ->
          one.priority != other.priority
              ? Integer.compare(other.priority, one.priority)
              : compareWaits(one, other);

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
    final BitSet usable = new BitSet();
    long usableAt = -1;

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

  /** The first job of each line, and how many lines each owner has. */
  private final NavigableSet<Entry> heads = new TreeSet<>(LONGEST_WAITING);

  private final Multiset<String> owners = HashMultiset.create();
  private final UndoableMap<Job, Entry> entries;
  private final UndoableMap<Job, Instant> retryAt;

  /** By queue: until when its last turn counts against it. */
  private final UndoableMap<String, Instant> recentTurns;

  private final Undoable<Boolean> due;

  public StarvingJobs(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
    entries = new UndoableMap<>(ledger);
    retryAt = new UndoableMap<>(ledger);
    recentTurns = new UndoableMap<>(ledger);
    due = new Undoable<>(ledger, false);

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
    } else if (change instanceof Change.ReviewDue || change instanceof Change.MoreEvictable) {
      due.set(true);
    }
  }

  private void roomChanged(boolean forGood) {
    due.set(true);
    if (forGood) {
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
    return job.guarantor();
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
    Entry before = queue.isEmpty() ? null : queue.first();
    var unused = present ? queue.add(entry) : queue.remove(entry);
    Entry after = queue.isEmpty() ? null : queue.first();
    if (before != null && !before.equals(after)) {
      heads.remove(before);
      owners.remove(entry.line.owner());
    }
    if (after == null) {
      byQueue.remove(entry.line);
    } else if (!after.equals(before)) {
      heads.add(after);
      owners.add(entry.line.owner());
    }
  }

  private static int compareWaits(Entry one, Entry other) {
    int order = one.since.compareTo(other.since);
    order = order != 0 ? order : Long.compare(one.sequence, other.sequence);
    return order != 0 ? order : one.job.name().compareTo(other.job.name());
  }

  /** How many {@linkplain #ownerOf owners} the jobs have. */
  public int ownerCount() {
    return owners.elementSet().size();
  }

  public boolean isDue() {
    return due.get();
  }

  public void reviewed() {
    due.set(false);
  }

  /** Each queue's jobs by priority and wait, and of the queues' first jobs the longest waiting. */
  public Cursor inOrder() {
    return new Cursor();
  }

  /** Valid until a job comes or goes. */
  public final class Cursor {
    private @Nullable Entry nextHead = heads.isEmpty() ? null : heads.first();
    private final PriorityQueue<Entry> later = new PriorityQueue<>(LONGEST_WAITING);
    private @Nullable Entry last;

    private Cursor() {}

    public @Nullable Job next() {
      Entry following = last == null ? null : requireNonNull(byQueue.get(last.line)).higher(last);
      if (following != null) {
        later.add(following);
      }
      if (nextHead != null && (later.isEmpty() || compareWaits(nextHead, later.element()) < 0)) {
        last = nextHead;
        nextHead = heads.higher(nextHead);
      } else {
        last = later.poll();
      }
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
    ChangeLog changes = ledger.lastingChanges();
    if (entry.usableAt != changes.head()) {
      PlacementRequest request = PlacementRequest.ofUnstarted(job);
      BitSet changed = changes.reaches(entry.usableAt) ? new BitSet() : null;
      if (changed == null) {
        entry.usable.clear();
      } else {
        changes.forEachSince(entry.usableAt, changed::set);
        entry.usable.andNot(changed);
      }
      for (PodSet podSet : request.podSets()) {
        addUsable(
            podSet.fit(), state.cluster().allowedNodes(request, podSet), changed, entry.usable);
      }
      entry.usableAt = changes.head();
    }
    return entry.usable;
  }

  private void addUsable(NodeFit fit, BitSet allowed, @Nullable BitSet among, BitSet usable) {
    for (int slot = Slots.next(allowed, among, 0);
        slot >= 0;
        slot = Slots.next(allowed, among, slot + 1)) {
      if (fit.mayFitEmptied(ledger.columns(), slot)
          && (fit.roomInColumns || fit.fitsEmptied(ledger.at(slot)))) {
        usable.set(slot);
      }
    }
  }
}
