package dev.berth.gang.internal.pending;

import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * One queue's buckets, with what each needs in a flat array, so that most are ruled out without
 * being read.
 */
final class BucketTable {
  private static final int CPU = 0;
  private static final int MEMORY = 1;
  private static final int MEMBERS = 2;
  private static final int CARDS = 3;
  private static final int PRIORITY = 4;
  private static final int RUNTIME = 5;

  /** Not zero if room alone does not tell whether it may start. */
  private static final int ALWAYS = 6;

  /** Not zero if it will be tried on all the free room, whatever has come free lately. */
  private static final int AWAKE = 7;

  /** Its user's position in {@link #users}. */
  private static final int USER = 8;

  private static final int WIDTH = 9;

  /**
   * In the column above: its tenant or its own domains give it room that its numbers do not show.
   */
  private static final int UNBOUNDED = 2;

  private final List<Bucket> buckets = new ArrayList<>();
  private final List<MemberKind> kinds = new ArrayList<>();
  private final NavigableMap<Integer, Integer> priorities =
      new TreeMap<>(Comparator.reverseOrder());

  /** Those of its buckets, and some that have none any more. */
  private final Map<String, Integer> users = new LinkedHashMap<>();

  private long[] cells = new long[WIDTH];
  private int always;

  List<Bucket> all() {
    return buckets;
  }

  void add(Bucket bucket) {
    EquivalenceClass jobs = bucket.equivalenceClass();
    int at = buckets.size() * WIDTH;
    bucket.row = buckets.size();
    buckets.add(bucket);
    kinds.add(bucket.kind());
    priorities.merge(bucket.priority(), 1, Integer::sum);
    cells = Longs.ensureCapacity(cells, at + WIDTH, at);
    cells[at + CPU] = jobs.cpuEach();
    cells[at + MEMORY] = jobs.memoryEach();
    cells[at + MEMBERS] = jobs.needed();
    cells[at + CARDS] = jobs.leastCards();
    cells[at + PRIORITY] = bucket.priority();
    cells[at + ALWAYS] = 0;
    if (users.size() > 2 * buckets.size()) {
      users.clear();
      buckets.forEach(this::noteUser);
    }
    noteUser(bucket);
    update(bucket);
  }

  private void noteUser(Bucket bucket) {
    cells[bucket.row * WIDTH + USER] = users.computeIfAbsent(bucket.user(), unused -> users.size());
  }

  /** Call when a bucket's jobs or sleep have changed. */
  void update(Bucket bucket) {
    int at = bucket.row * WIDTH;
    int needsALook =
        bucket.guaranteed() || bucket.isExclusive() ? UNBOUNDED : bucket.alwaysNeedsALook() ? 1 : 0;
    always += needsALook - (int) cells[at + ALWAYS];
    cells[at + ALWAYS] = needsALook;
    cells[at + AWAKE] = bucket.equivalenceClass().hasYetToFail() ? 1 : 0;
    cells[at + RUNTIME] = bucket.shortestRuntime();
    bucket.kind().note(bucket);
  }

  void remove(Bucket bucket) {
    int last = buckets.size() - 1;
    always -= (int) cells[bucket.row * WIDTH + ALWAYS];
    priorities.compute(
        bucket.priority(), (priority, count) -> count == null || count == 1 ? null : count - 1);
    System.arraycopy(cells, last * WIDTH, cells, bucket.row * WIDTH, WIDTH);
    buckets.get(last).row = bucket.row;
    Collections.swap(buckets, bucket.row, last);
    Collections.swap(kinds, bucket.row, last);
    buckets.remove(last);
    kinds.remove(last);
    bucket.row = -1;
  }

  /**
   * Offers the buckets that room or a right may help, and apart from them those that may backfill.
   *
   * @param roomMayHelp false if no freed, held or terminating room helps any job, short of passing
   *     a hold
   */
  void select(
      Prospects prospects,
      boolean roomMayHelp,
      Consumer<Bucket> toServe,
      Consumer<Bucket> toBackfill) {
    long lowestToEvict = Long.MAX_VALUE;
    for (int priority : priorities.keySet()) {
      if (!prospects.mayPreempt(priority)) {
        break;
      }
      lowestToEvict = priority;
    }
    long guaranteed = prospects.mostGuaranteed();
    long lowestHolder = prospects.lowestHolder();
    boolean anyRoom = roomMayHelp || priorities.firstKey() > lowestHolder;
    if (!anyRoom && always == 0 && lowestToEvict == Long.MAX_VALUE && guaranteed < 0) {
      return;
    }

    long allowed = prospects.mostAllowed();
    long[] allowedByUser = prospects.mostAllowed(users.keySet());
    for (int row = 0, at = 0; row < buckets.size(); row++, at += WIDTH) {
      long cards = cells[at + CARDS];
      boolean mayEvict = cells[at + PRIORITY] >= lowestToEvict;
      boolean mayReclaim =
          !mayEvict && cards <= guaranteed && prospects.isGuaranteed(kinds.get(row), cards);
      boolean stopped =
          !mayEvict
              && cells[at + ALWAYS] != UNBOUNDED
              && ((!mayReclaim && cards > allowed)
                  || (allowedByUser != null && cards > allowedByUser[(int) cells[at + USER]]));
      // One that sleeps must be woken by room that it cannot use yet, since that is soon no news.
      if (stopped && cells[at + AWAKE] != 0) {
        continue;
      }
      boolean backfill = !stopped && cells[at + ALWAYS] != 0;
      boolean serve = backfill || (!stopped && (mayEvict || mayReclaim));

      if (anyRoom) {
        MemberKind kind = prospects.updated(kinds.get(row));
        serve |= kind.now.covers(cells[at + CPU], cells[at + MEMORY], cells[at + MEMBERS]);
        if (kind.later.covers(cells[at + CPU], cells[at + MEMORY], cells[at + MEMBERS])) {
          serve |= kind.afterTerminations || cells[at + PRIORITY] > lowestHolder;
          backfill |= cells[at + RUNTIME] <= kind.backfillSeconds;
        }
      }
      if (serve) {
        toServe.accept(buckets.get(row));
      }
      if (backfill) {
        toBackfill.accept(buckets.get(row));
      }
    }
  }
}
