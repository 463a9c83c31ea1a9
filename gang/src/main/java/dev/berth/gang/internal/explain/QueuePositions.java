package dev.berth.gang.internal.explain;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.BoundType;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobWatcher;
import dev.berth.gang.internal.policy.SharingPolicy;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Ranks the waiting jobs of each queue. It is a cache that is built when first asked, and then
 * follows only the jobs that were touched.
 */
final class QueuePositions implements JobWatcher {

  /** What a job was ranked by, since that may change before it is ranked again. */
  private record Entry(String queue, Gang spec, Instant submittedAt, long sequence) {}

  private final DispatcherState state;
  private final Comparator<Entry> order;
  private final Map<String, TreeMultiset<Entry>> byQueue = new HashMap<>();
  private final Map<String, Entry> entries = new HashMap<>();
  private final Set<String> stale = new HashSet<>();
  private @Nullable SharingPolicy builtFor;

  /** The queue of each entry that has a user. */
  private final Multiset<String> withUsers = HashMultiset.create();

  /** Where more than age decides: the positions by queue, until the jobs or the time change. */
  private final Map<String, Map<Job, Integer>> afresh = new HashMap<>();

  private Object afreshAt = "";

  QueuePositions(DispatcherState state) {
    this.state = state;
    order =
        Comparator.comparing(Entry::spec, state.settings().order())
            .thenComparing(Entry::submittedAt)
            .thenComparingLong(Entry::sequence)
            .thenComparing(entry -> entry.spec().name());
    state.jobs().watch(this);
  }

  @Override
  public void touched(Job job) {
    if (job.isRemoved()) {
      afresh.clear();
      afreshAt = "";
    }
    // Once nobody asks any more, building it anew is cheaper than following.
    if (builtFor != null
        && (stale.add(job.name()) || job.isRemoved())
        && stale.size() >= 2 * state.jobs().all().size()) {
      clear();
    }
  }

  private void clear() {
    builtFor = null;
    withUsers.clear();
    byQueue.clear();
    entries.clear();
    stale.clear();
  }

  /** Counted from 1. Call it outside trials, whose changes it would keep. */
  OptionalInt of(Job job) {
    if (!waits(job)) {
      return OptionalInt.empty();
    }
    try {
      refresh();
      Entry entry = requireNonNull(entries.get(job.name()));
      if (!state.ordering().isByAge()
          || (withUsers.contains(entry.queue()) && state.ordering().isFairToUsers(entry.queue()))) {
        return OptionalInt.of(requireNonNull(rankedAfresh(entry.queue()).get(job)));
      }
      return OptionalInt.of(
          requireNonNull(byQueue.get(entry.queue())).headMultiset(entry, BoundType.CLOSED).size());
    } catch (RuntimeException e) {
      // The user's order has thrown, which the dispatch that compares these jobs reports.
      clear();
      return OptionalInt.empty();
    }
  }

  private Map<Job, Integer> rankedAfresh(String queue) {
    Object version = List.of(state.jobs().version(), state.now());
    if (!version.equals(afreshAt)) {
      afresh.clear();
      afreshAt = version;
    }
    return afresh.computeIfAbsent(queue, unused -> WaitingOrder.of(state, queue::equals));
  }

  static boolean waits(Job job) {
    GangStatus.State now = StatusReporter.stateOf(job);
    return now == GangStatus.State.WAITING || now == GangStatus.State.RESERVING;
  }

  @SuppressWarnings("ReferenceEquality") // Each change of the queues brings a new policy.
  private void refresh() {
    if (builtFor != state.policy()) {
      clear();
      builtFor = state.policy();
      state.jobs().all().forEach(job -> rank(job.name()));
    }
    stale.forEach(this::rank);
    stale.clear();
  }

  private void rank(String name) {
    Entry old = entries.remove(name);
    if (old != null) {
      requireNonNull(byQueue.get(old.queue())).remove(old);
      withUsers.remove(old.queue(), old.spec().user().isEmpty() ? 0 : 1);
    }
    Job job = state.jobs().job(name);
    if (job != null && waits(job)) {
      Entry entry = new Entry(state.queueOf(job), job.spec(), job.submittedAt(), job.sequence());
      entries.put(name, entry);
      withUsers.add(entry.queue(), entry.spec().user().isEmpty() ? 0 : 1);
      byQueue.computeIfAbsent(entry.queue(), unused -> TreeMultiset.create(order)).add(entry);
    }
  }
}
