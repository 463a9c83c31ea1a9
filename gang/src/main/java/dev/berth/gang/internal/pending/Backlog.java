package dev.berth.gang.internal.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.TreeMultiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.IntPredicate;

/**
 * Jobs that wait for room, by equivalence class and queue. An event therefore costs by the number
 * of classes and queues, not of jobs. No answer depends on the order within its hash sets.
 */
public final class Backlog {
  /** With more freed nodes than this, a search costs no more than looking at each. */
  private static final int MAX_WATCHED_NODES = 16;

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
  private final Set<EquivalenceClass> tentative = new LinkedHashSet<>();

  /** The nodes whose room has woken the tentative classes. */
  private final UndoableSet<String> watchedNodes;

  Backlog(DispatcherState state) {
    this.state = state;
    this.ledger = state.ledger();
    this.byFirstJob = Comparator.comparing(Bucket::first, state.jobOrder());
    this.watchedNodes = new UndoableSet<>(ledger);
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
      bucket = new Bucket(state, equivalenceClass, queue, request.job());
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

  private void index(EquivalenceClass equivalenceClass, EquivalenceClass.Wakefulness wakefulness) {
    awake.remove(equivalenceClass);
    tentative.remove(equivalenceClass);
    if (wakefulness != EquivalenceClass.Wakefulness.ASLEEP) {
      awake.add(equivalenceClass);
    }
    if (wakefulness == EquivalenceClass.Wakefulness.TENTATIVE) {
      tentative.add(equivalenceClass);
    }
  }

  /** Wakes the classes that room on these nodes could help, or with {@code all} every class. */
  void wake(List<String> freedNodes, boolean all, long wakeUp) {
    if (tentative.isEmpty()) {
      watchedNodes.drain();
    }
    List<NodeState> nodes = null;
    List<NodeState> emptied = null;
    for (EquivalenceClass equivalenceClass : classes.values()) {
      if (all || !equivalenceClass.isLocal()) {
        equivalenceClass.retryPreemption(wakeUp);
        equivalenceClass.set(EquivalenceClass.Wakefulness.AWAKE);
        continue;
      }
      nodes = nodes == null ? statesOf(freedNodes) : nodes;
      if (equivalenceClass.fitsAny(nodes)) {
        equivalenceClass.retryPreemption(wakeUp);
        if (!equivalenceClass.isAwake()) {
          equivalenceClass.set(EquivalenceClass.Wakefulness.TENTATIVE);
        }
      } else if (!nodes.isEmpty()) {
        if (emptied == null) {
          emptied = nodes.stream().map(node -> node.keeping(Allocation::permanent)).toList();
        }
        if (equivalenceClass.fitsAny(emptied)) {
          equivalenceClass.retryPreemption(wakeUp);
        }
      }
    }
    if (nodes != null) {
      nodes.forEach(node -> watchedNodes.add(node.name()));
    }
  }

  void retryPreemption(long wakeUp) {
    classes.values().forEach(each -> each.retryPreemption(wakeUp));
  }

  /** After a start, puts back to sleep the classes whose new room it has taken. */
  public void sleepWhereRoomIsGone() {
    if (!tentative.isEmpty() && watchedNodes.elements().size() <= MAX_WATCHED_NODES) {
      List<NodeState> nodes = statesOf(watchedNodes.elements());
      for (EquivalenceClass equivalenceClass : List.copyOf(tentative)) {
        if (!equivalenceClass.fitsAny(nodes)) {
          equivalenceClass.set(EquivalenceClass.Wakefulness.ASLEEP);
        }
      }
    }
  }

  private List<NodeState> statesOf(Collection<String> nodes) {
    return nodes.stream().map(ledger::node).filter(Objects::nonNull).toList();
  }

  /** The queues in which jobs wait. */
  public Set<String> queues() {
    return byQueue.keySet();
  }

  /** False if no bucket is worth a look, which spares a walk over the queues. */
  public boolean anyWorthTrying() {
    return !classes.isEmpty()
        && (!awake.isEmpty()
            || mayWaitForRoom()
            || buckets.mayEvict(
                priority ->
                    !state.preemption().evictsOnlyLowerPriority()
                        || !state.jobs().withExtras().isEmpty()
                        || !state.jobs().belowMinimum().isEmpty()
                        || state.jobs().index().hasPriorityBelow(priority)));
  }

  /** Returns a queue's buckets that are awake, and the others too if they might evict or wait. */
  public PriorityQueue<Bucket> worthTrying(String queue) {
    Buckets ofQueue = byQueue.get(queue);
    if (ofQueue != null
        && (mayWaitForRoom()
            || ofQueue.mayEvict(
                priority ->
                    state.mayPreempt(queue, priority) || state.preemption().mayReclaim(queue)))) {
      return bucketsOf(queue);
    }
    PriorityQueue<Bucket> found = new PriorityQueue<>(byFirstJob);
    if (ofQueue != null && ofQueue.all.size() < awake.size()) {
      ofQueue.all.stream().filter(Bucket::isAwake).forEach(found::add);
    } else {
      for (EquivalenceClass equivalenceClass : awake) {
        Bucket bucket = equivalenceClass.byQueue().get(queue);
        if (bucket != null) {
          found.add(bucket);
        }
      }
    }
    return found;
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
