package dev.berth.gang.internal.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.TreeMultiset;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.state.DispatcherState;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/**
 * Jobs that wait for room, by equivalence class and queue. An event therefore costs by the number
 * of classes and queues, not of jobs. No answer depends on the order within its hash sets.
 */
public final class Backlog {

  /** Some buckets, with what it takes to tell quickly whether any of them may evict. */
  private static final class Buckets {
    final Set<Bucket> all = new LinkedHashSet<>();
    final TreeMultiset<Integer> priorities = TreeMultiset.create();
    int guaranteed;

    void count(Bucket bucket, int change) {
      var unused = change > 0 ? all.add(bucket) : all.remove(bucket);
      priorities.setCount(bucket.priority(), priorities.count(bucket.priority()) + change);
      guaranteed += bucket.guaranteed() ? change : 0;
    }

    boolean mayEvict(IntPredicate byPriority) {
      return !all.isEmpty()
          && (guaranteed > 0 || byPriority.test(requireNonNull(priorities.elementSet().last())));
    }
  }

  private final DispatcherState state;
  private final Ledger ledger;
  private final Comparator<Bucket> byFirstJob;
  private final Map<JobSignature, EquivalenceClass> classes = new LinkedHashMap<>();
  private final Map<String, Buckets> byQueue = new LinkedHashMap<>();
  private final Buckets buckets = new Buckets();
  private final Set<EquivalenceClass> awake = new LinkedHashSet<>();
  private final Set<EquivalenceClass> lightlyAsleep = new LinkedHashSet<>();
  private final FreedRoom freed;
  private final Supplier<Prospects.Outlook> outlook;

  /** How many buckets have members that take no card. */
  private int withoutCards;

  private long noneAwakeAtVersion = -1;

  Backlog(DispatcherState state, FreedRoom freed, Supplier<Prospects.Outlook> outlook) {
    this.state = state;
    this.ledger = state.ledger();
    this.byFirstJob = Comparator.comparing(Bucket::first, state.jobOrder());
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
    String queue = state.queueOf(request.job());
    Bucket bucket = equivalenceClass.byQueue().get(queue);
    if (bucket == null) {
      bucket = new Bucket(state, freed, equivalenceClass, queue, request.job());
      change(bucket, 1);
    }
    return bucket;
  }

  /** Closes a bucket whose last job has left. */
  void close(Bucket bucket) {
    if (bucket.equivalenceClass().byQueue().size() == 1) {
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
    Buckets ofQueue = byQueue.computeIfAbsent(bucket.queue(), unused -> new Buckets());
    ofQueue.count(bucket, change);
    buckets.count(bucket, change);
    withoutCards += equivalenceClass.needsCards() ? 0 : change;
    if (change > 0) {
      equivalenceClass.byQueue().put(bucket.queue(), bucket);
      classes.put(equivalenceClass.signature(), equivalenceClass);
      return;
    }
    equivalenceClass.byQueue().remove(bucket.queue());
    if (equivalenceClass.byQueue().isEmpty()) {
      classes.remove(equivalenceClass.signature());
    }
    if (ofQueue.all.isEmpty()) {
      byQueue.remove(bucket.queue());
    }
  }

  private void index(EquivalenceClass jobs, EquivalenceClass.Wakefulness wakefulness) {
    var unused =
        wakefulness == EquivalenceClass.Wakefulness.AWAKE ? awake.add(jobs) : awake.remove(jobs);
    unused =
        wakefulness == EquivalenceClass.Wakefulness.LIGHTLY_ASLEEP
            ? lightlyAsleep.add(jobs)
            : lightlyAsleep.remove(jobs);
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
        || (withoutCards == 0
                ? freed.nodesWithCards(FreedRoom.View.NOW)
                : freed.nodes(FreedRoom.View.NOW))
            .isEmpty()) {
      return false;
    }
    for (EquivalenceClass jobs : classes.values()) {
      if (jobs.isLocal() && jobs.isAwake(freed)) {
        return true;
      }
    }
    noneAwakeAtVersion = freed.version();
    return false;
  }

  /** The queues in which jobs wait. */
  public Set<String> queues() {
    return byQueue.keySet();
  }

  /** False if no bucket is worth a look, which spares a walk over the queues. */
  public boolean anyWorthTrying() {
    return !classes.isEmpty()
        && (!awake.isEmpty()
            || mayFitFreedRoom()
            || mayWaitForRoom()
            || buckets.mayEvict(
                priority ->
                    !state.preemption().evictsOnlyLowerPriority()
                        || !state.jobs().withExtras().isEmpty()
                        || !state.jobs().belowMinimum().isEmpty()
                        || state.jobs().index().hasPriorityBelow(priority)));
  }

  /** Returns a queue's buckets for which free room or a plan might do. */
  public PriorityQueue<Bucket> worthTrying(String queue) {
    PriorityQueue<Bucket> found = new PriorityQueue<>(byFirstJob);
    Buckets ofQueue = byQueue.get(queue);
    if (ofQueue == null) {
      return found;
    }
    Prospects prospects = new Prospects(state, queue, outlook.get());
    boolean mayPlan =
        prospects.mayWait() || ofQueue.mayEvict(priority -> prospects.mayEvict(priority, false));
    if (mayPlan || ofQueue.all.size() < awake.size() || mayFitFreedRoom()) {
      for (Bucket bucket : ofQueue.all) {
        if (bucket.isAwake() || (mayPlan && bucket.mayPlan(prospects))) {
          found.add(bucket);
        }
      }
    } else {
      awake.stream()
          .map(jobs -> jobs.byQueue().get(queue))
          .filter(Objects::nonNull)
          .forEach(found::add);
    }
    return found;
  }

  /** Whether a plan with victims, on held room or on that of terminating pods might succeed now. */
  public boolean mayPlan(Bucket bucket) {
    return bucket.mayPlan(new Prospects(state, bucket.queue(), outlook.get()));
  }

  /** Returns all of a queue's buckets, in the order of their first jobs. */
  public PriorityQueue<Bucket> bucketsOf(String queue) {
    PriorityQueue<Bucket> found = new PriorityQueue<>(byFirstJob);
    Buckets ofQueue = byQueue.get(queue);
    if (ofQueue != null) {
      found.addAll(ofQueue.all);
    }
    return found;
  }

  private boolean mayWaitForRoom() {
    return state.jobs().index().anyTerminating() || !state.jobs().holders().isEmpty();
  }
}
