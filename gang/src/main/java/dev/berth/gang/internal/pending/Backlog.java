package dev.berth.gang.internal.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.TreeMultiset;
import com.google.common.math.LongMath;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Jobs that wait for room, by equivalence class and queue. An event reads a few numbers of each
 * bucket, and only those buckets that it may help. No answer depends on the order within its
 * tables.
 */
public final class Backlog {
  /** So few classes are quicker to test than their buckets in many queues. */
  private static final int FEW_CLASSES = 256;

  private final DispatcherState state;
  private final Ledger ledger;
  private final Comparator<Candidate> inTurn;
  private final Map<JobSignature, EquivalenceClass> classes = new LinkedHashMap<>();
  private final Map<Object, MemberKind> kinds = new HashMap<>();
  private final Map<String, BucketTable> byQueue = new LinkedHashMap<>();
  private final TreeMultiset<Integer> priorities = TreeMultiset.create();
  private final Set<EquivalenceClass> awake = new HashSet<>();
  private final Set<EquivalenceClass> lightlyAsleep = new HashSet<>();
  private final FreedRoom freed;
  private final Supplier<Prospects.Outlook> outlook;

  /**
   * How many buckets have members that take no share of a card, and how many are guaranteed by a
   * tenant.
   */
  private int withoutCards;

  private int guaranteed;
  private long noneAwakeAtVersion = -1;
  private long roomJudgedAt = -1;
  private boolean roomMayHelp;

  Backlog(DispatcherState state, FreedRoom freed, Supplier<Prospects.Outlook> outlook) {
    this.state = state;
    this.ledger = state.ledger();
    this.inTurn =
        Comparator.comparing(Candidate::job, state.jobOrder())
            .thenComparing(Candidate::backfillOnly);
    this.freed = freed;
    this.outlook = outlook;
  }

  /** Returns the bucket for a request, which is opened if need be. */
  Bucket bucketFor(PlacementRequest request, JobSignature signature) {
    EquivalenceClass equivalenceClass = classes.get(signature);
    if (equivalenceClass == null) {
      equivalenceClass = new EquivalenceClass(ledger, signature, request, this::index);
      equivalenceClass.set(EquivalenceClass.Wakefulness.AWAKE);
    }
    Bucket bucket = equivalenceClass.buckets().get(Bucket.keyOf(state, request.job()));
    if (bucket == null) {
      MemberKind kind =
          kinds.computeIfAbsent(MemberKind.keyOf(request), key -> new MemberKind(key, request));
      bucket = new Bucket(state, freed, equivalenceClass, kind, request.job(), this::update);
      change(bucket, 1);
    }
    return bucket;
  }

  /** Closes a bucket whose last job has left. */
  void close(Bucket bucket) {
    if (bucket.equivalenceClass().buckets().size() == 1) {
      bucket.equivalenceClass().set(EquivalenceClass.Wakefulness.ASLEEP);
    }
    change(bucket, -1);
  }

  private void change(Bucket bucket, int change) {
    ledger.onRollback(() -> count(bucket, -change));
    count(bucket, change);
  }

  private void count(Bucket bucket, int change) {
    EquivalenceClass equivalenceClass = bucket.equivalenceClass();
    BucketTable table = byQueue.computeIfAbsent(bucket.queue(), unused -> new BucketTable());
    MemberKind kind = bucket.kind();
    kind.buckets += change;
    guaranteed += bucket.guaranteed() ? change : 0;
    withoutCards += equivalenceClass.needsCards() ? 0 : change;
    if (change > 0) {
      table.add(bucket);
      priorities.add(bucket.priority());
      kinds.put(kind.key, kind);
      equivalenceClass.buckets().put(bucket.key(), bucket);
      classes.put(equivalenceClass.signature(), equivalenceClass);
      return;
    }
    table.remove(bucket);
    priorities.remove(bucket.priority());
    equivalenceClass.buckets().remove(bucket.key());
    if (equivalenceClass.buckets().isEmpty()) {
      classes.remove(equivalenceClass.signature());
    }
    if (kind.buckets == 0) {
      kinds.remove(kind.key);
    }
    if (table.all().isEmpty()) {
      byQueue.remove(bucket.queue());
    }
  }

  private void update(Bucket bucket) {
    if (bucket.row >= 0) {
      requireNonNull(byQueue.get(bucket.queue())).update(bucket);
    }
  }

  private void index(EquivalenceClass jobs, EquivalenceClass.Wakefulness wakefulness) {
    var unused =
        wakefulness == EquivalenceClass.Wakefulness.AWAKE ? awake.add(jobs) : awake.remove(jobs);
    unused =
        wakefulness == EquivalenceClass.Wakefulness.LIGHTLY_ASLEEP
            ? lightlyAsleep.add(jobs)
            : lightlyAsleep.remove(jobs);
    jobs.buckets().values().forEach(this::update);
  }

  /**
   * Wakes the classes that any pod could help, or with {@code all} every class. The others look at
   * the freed room in their turn.
   */
  void wake(boolean all) {
    if (all || !lightlyAsleep.isEmpty()) {
      List.copyOf(all ? classes.values() : lightlyAsleep)
          .forEach(jobs -> jobs.set(EquivalenceClass.Wakefulness.AWAKE));
    }
  }

  /** Call after a start, which may have taken the room that woke others. */
  public void roomTaken() {
    freed.refresh();
  }

  /** False if no class that sleeps fits the freed room. */
  private boolean mayFitFreedRoom() {
    if (noneAwakeAtVersion == freed.version()
        || freed.nodes(FreedRoom.View.NOW, withoutCards == 0).isEmpty()) {
      return false;
    }
    if (classes.size() > FEW_CLASSES
        || Iterables.any(classes.values(), jobs -> jobs.isLocal() && jobs.isAwake(freed))) {
      return true;
    }
    noneAwakeAtVersion = freed.version();
    return false;
  }

  private boolean roomMayHelp() {
    if (roomJudgedAt != freed.refreshes()) {
      roomJudgedAt = freed.refreshes();
      roomMayHelp =
          (mayFitFreedRoom() || !freed.nodes(FreedRoom.View.ALL_SOON, withoutCards == 0).isEmpty())
              && (kinds.size() > FEW_CLASSES
                  || Iterables.any(
                      kinds.values(), kind -> kind.mayGain(freed, state.cluster().engine())));
    }
    return roomMayHelp;
  }

  /**
   * Adds the thousandths of cards that each queue waits for, but not those of jobs that can never
   * start.
   */
  void addWaitingCards(Map<String, Long> cards) {
    byQueue.forEach(
        (queue, table) -> {
          for (Bucket bucket : table.all()) {
            if (bucket.leastGpu() > 0
                && bucket.equivalenceClass().couldEverFit(state.cluster(), bucket.first())) {
              long gangs =
                  bucket.first().minimumMet()
                      ? bucket.first().size() - bucket.first().live()
                      : bucket.size();
              cards.merge(
                  queue,
                  LongMath.saturatedMultiply(bucket.leastGpu(), gangs),
                  LongMath::saturatedAdd);
            }
          }
        });
  }

  /** The queues in which jobs wait. */
  public Set<String> queues() {
    return byQueue.keySet();
  }

  /** False if no bucket is worth a look, which spares a walk over the queues. */
  public boolean anyWorthTrying() {
    return !classes.isEmpty()
        && (!awake.isEmpty()
            || guaranteed > 0
            || state.jobs().index().anyTerminating()
            || !state.jobs().holders().isEmpty()
            || !state.preemption().evictsOnlyLowerPriority()
            || state.ordering().order().preempts()
            || !state.jobs().withExtras().isEmpty()
            || !state.jobs().belowMinimum().isEmpty()
            || state.jobs().index().hasPriorityBelow(requireNonNull(priorities.elementSet().last()))
            || mayFitFreedRoom());
  }

  /** Returns a queue's jobs for which free room or a plan might do, in their order. */
  public Queue<Candidate> worthTrying(String queue) {
    Queue<Candidate> found = new Candidates(state, queue, inTurn);
    BucketTable table = byQueue.get(queue);
    if (table != null) {
      Prospects prospects = new Prospects(state, freed, queue, outlook.get());
      table.select(
          prospects,
          roomMayHelp(),
          bucket -> {
            if (bucket.isAwake() || bucket.mayPlan(prospects)) {
              found.add(new Candidate(bucket, bucket.first(), false));
            }
          },
          bucket -> addBackfill(bucket, found));
      // Such a hold also keeps nodes on which it has no room, and the table sees only those.
      if (Iterables.any(freed.backfillTimes().keySet(), Job::isExclusive)) {
        table.all().forEach(bucket -> addBackfill(bucket, found));
      }
    }
    return found;
  }

  /** Adds, for each hold, the first job of a bucket that would end in time. */
  public void addBackfill(Bucket bucket, Collection<Candidate> found) {
    long shortest = bucket.shortestRuntime();
    if (Iterables.any(freed.backfillTimes().values(), time -> shortest <= time.toSeconds())
        && mayBackfill(bucket, shortest)) {
      freed.backfillTimes().entrySet().stream()
          .map(hold -> bucket.firstToBackfill(hold.getKey(), hold.getValue()))
          .filter(Objects::nonNull)
          .distinct()
          .forEach(job -> found.add(new Candidate(bucket, job, true)));
    }
  }

  private boolean mayBackfill(Bucket bucket, long seconds) {
    try {
      return state
          .roomBehind(
              PlacementRequest.of(bucket.first()),
              pod -> pod.isReserved() && seconds <= freed.backfillSeconds(Job.owning(pod)))
          .mayFit();
    } catch (PluginException e) {
      // The job's turn reports the failure.
      return true;
    }
  }

  /**
   * Whether a plan with victims, past a hold or on the room of terminating pods might succeed now.
   */
  public boolean mayPlan(Bucket bucket) {
    return bucket.mayPlan(new Prospects(state, freed, bucket.queue(), outlook.get()));
  }

  /** Returns the first job of each of a queue's buckets, in their order. */
  public Queue<Candidate> firstJobsOf(String queue) {
    return firstJobsOf(queue, any -> true);
  }

  Queue<Candidate> firstJobsOf(String queue, Predicate<Bucket> which) {
    Queue<Candidate> found = new Candidates(state, queue, inTurn);
    BucketTable table = byQueue.get(queue);
    if (table != null) {
      table.all().stream()
          .filter(which)
          .forEach(bucket -> found.add(new Candidate(bucket, bucket.first(), false)));
    }
    return found;
  }
}
