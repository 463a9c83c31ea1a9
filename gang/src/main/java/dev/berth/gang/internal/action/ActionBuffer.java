package dev.berth.gang.internal.action;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.EventLog;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Names;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.GangEvent;
import dev.berth.gang.model.Maintenance;
import dev.berth.gang.model.PlacementRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The actions of one dispatch. Until it ends, a start may gain extras or be revoked. */
public final class ActionBuffer {
  /** After this many, a job is evicted for real, so that jobs cannot take turns for ever. */
  private static final int MAX_REVOCATIONS = 16;

  private record Eviction(Job victim, List<Allocation> pods, EvictionReason reason) {}

  /** By preemptor. */
  private final ListMultimap<Job, Eviction> evictions = ArrayListMultimap.create(0, 1);

  private final Map<Job, Reservation> firstReservations = new HashMap<>();
  private final SetMultimap<Job, Job> unfair = HashMultimap.create(0, 1);

  /** By preemptor, the victims on other nodes that were chosen before a start was revoked. */
  private final SetMultimap<Job, Job> doubtful = HashMultimap.create(0, 1);

  /** A start that was revoked whole gives null. */
  private final List<Supplier<@Nullable Action>> actions = new ArrayList<>();

  private final Map<Job, Integer> revocations = new HashMap<>();

  /** By queue, the jobs whose starts may still be revoked. */
  private final Map<String, Set<Job>> revocable = new LinkedHashMap<>();

  private final List<Job> started = new ArrayList<>();

  /** The start that each pod is in. */
  private final Map<String, Map<String, Allocation>> startsByPod = new HashMap<>();

  /** The start to which a job's extras are added. None may move ahead of an eviction. */
  private Map<Job, Map<String, Allocation>> openStarts = new HashMap<>();

  private final EventLog events;

  public ActionBuffer(EventLog events) {
    this.events = events;
  }

  public void add(Action action) {
    actions.add(() -> action);
  }

  public void evict(
      Job victim, List<Allocation> pods, boolean whole, Job preemptor, EvictionReason reason) {
    evict(victim, pods, whole, preemptor, preemptor.name(), reason);
    evictions.put(preemptor, new Eviction(victim, pods, reason));
  }

  public void drain(Job victim, List<Allocation> pods, boolean whole, Maintenance window) {
    evict(victim, pods, whole, null, window.name(), EvictionReason.MAINTENANCE);
  }

  private void evict(
      Job victim,
      List<Allocation> pods,
      boolean whole,
      @Nullable Job preemptor,
      String forWhat,
      EvictionReason reason) {
    // A pod whose start is in this dispatch has no attempt yet.
    List<Task> tasks = pods.stream().map(pod -> victim.task(pod.name())).toList();
    actions.add(
        () -> {
          List<Attempt> attempts =
              Streams.zip(tasks.stream(), pods.stream(), Task::attempt).toList();
          events.add(
              GangEvent.Kind.EVICTED,
              victim,
              Lists.transform(pods, Allocation::name),
              reason.name(),
              preemptor,
              () ->
                  (whole ? "the gang is" : "extras are")
                      + (reason == EvictionReason.MOVE ? " moved for " : " evicted for ")
                      + forWhat);
          return new ActionValues.Evict(
              victim.name(), List.copyOf(pods), attempts, whole, forWhat, reason);
        });
    openStarts = new HashMap<>();
  }

  /** A pod that is leaving has given up its tenant's quota already, and no spread counts it. */
  private static boolean helpsAtOnce(Job preemptor, List<Allocation> pods) {
    return (preemptor.guaranteed() && Iterables.any(pods, pod -> pod.charge() != null))
        || Iterables.any(
            preemptor.tasks(),
            task -> Iterables.any(pods, pod -> isCountedBy(task.pod(), pod.pod())));
  }

  private static boolean isCountedBy(Pod spreading, Pod other) {
    return spreading.namespace().equals(other.namespace())
        && Iterables.any(
            spreading.spreads(),
            spread -> spread.required() && spread.selector().matches(other.labels()));
  }

  public Set<Job> preemptors() {
    return Sets.union(evictions.keySet(), unfair.keySet());
  }

  /** Notes the room for which a job has just evicted. */
  public void reserved(Job job, Reservation reservation) {
    firstReservations.putIfAbsent(job, reservation);
  }

  /** Notes that an eviction is allowed only by what the host will never see. */
  public void evictsUnfairly(Job preemptor, Job victim) {
    unfair.put(preemptor, victim);
  }

  /**
   * By preemptor, the jobs that were evicted unfairly, or for room which it then lost or did not
   * need, or moved to room that they then lost.
   *
   * @param evictedLast the jobs that had to let the others go first, so that doubt remains no
   *     reason
   */
  public SetMultimap<Job, Job> evictedInVain(Set<Job> evictedLast) {
    if (evictions.isEmpty()) {
      return unfair;
    }
    SetMultimap<Job, Job> inVain = HashMultimap.create(unfair);
    inVain.putAll(Multimaps.filterKeys(doubtful, job -> !evictedLast.contains(job)));
    for (Job job : evictions.keySet()) {
      Reservation reservation = job.reservation();

      for (Eviction eviction : evictions.get(job)) {
        boolean serves =
            eviction.reason() == EvictionReason.BACKFILL_OVERRUN
                ? reservation != null || job.minimumMet()
                : reservation != null && reservation.equals(firstReservations.get(job));
        boolean stranded =
            eviction.reason() == EvictionReason.MOVE
                && !eviction.victim().reserves(Reservation.Kind.MOVE);
        if (stranded
            || (!serves
                && !(job.minimumMet()
                    && helpsAtOnce(job, eviction.pods())
                    && started.contains(job)))) {
          inVain.put(job, eviction.victim());
        }
      }
    }
    return inVain;
  }

  /** The queue is null if no reclaim can count on the start. */
  public void start(Job job, @Nullable String queue, List<Allocation> allocations, String cause) {
    if (queue != null) {
      revocable.computeIfAbsent(queue, unused -> new LinkedHashSet<>()).add(job);
    }
    Map<String, Allocation> start = openStarts.computeIfAbsent(job, unused -> open(job, cause));
    for (Allocation allocation : allocations) {
      start.put(allocation.name(), allocation);
      startsByPod.put(allocation.name(), start);
    }
  }

  /** The jobs that were given a start, which may have been revoked since. */
  public List<Job> started() {
    return started;
  }

  private Map<String, Allocation> open(Job job, String cause) {
    started.add(job);
    Map<String, Allocation> start = new LinkedHashMap<>();
    actions.add(() -> start.isEmpty() ? null : startOf(job, start, cause));
    return start;
  }

  public boolean mayRevoke(Job job) {
    return revocations.getOrDefault(job, 0) < MAX_REVOCATIONS;
  }

  /** Takes back the starts among these that the host has not seen, and names the pods. */
  public Set<String> revoke(Job job, List<Allocation> allocations) {
    Set<String> revoked = new LinkedHashSet<>();
    if (mayRevoke(job)) {
      revocations.merge(job, 1, Integer::sum);
      for (Allocation allocation : allocations) {
        Map<String, Allocation> start = startsByPod.remove(allocation.name());
        if (start != null) {
          start.remove(allocation.name());
          revoked.add(allocation.name());
        }
      }
      // A later start must come after that of the job which took its place.
      openStarts.remove(job);
    }
    if (!revoked.isEmpty()) {
      firstReservations.keySet().forEach(this::doubtDistantVictims);
    }
    return revoked;
  }

  /** They may have gone for a maximum that only the revoked start filled. */
  private void doubtDistantVictims(Job preemptor) {
    List<String> nodes =
        Lists.transform(preemptor.allocations(Allocation::isReserved), Allocation::node);
    for (Eviction eviction : evictions.get(preemptor)) {
      if (!Iterables.any(eviction.pods(), pod -> nodes.contains(pod.node()))) {
        doubtful.put(preemptor, eviction.victim());
      }
    }
  }

  public Map<String, Set<Job>> revocableByQueue() {
    return Collections.unmodifiableMap(revocable);
  }

  /** The names of the pods whose starts the host has not seen, as a view. */
  public Set<String> revocablePods() {
    return Collections.unmodifiableSet(startsByPod.keySet());
  }

  public boolean isRevocable(Allocation allocation) {
    return startsByPod.containsKey(allocation.name());
  }

  /**
   * Makes a queue's starts final, so that only a real eviction can undo them. Returns their jobs.
   */
  public Set<Job> seal(String queue) {
    Set<Job> jobs = requireNonNull(revocable.remove(queue));
    jobs.forEach(job -> job.tasks().forEach(task -> startsByPod.remove(task.name())));
    return jobs;
  }

  /** Ends the dispatch, and returns its actions in a list that the caller may add to. */
  public List<Action> finish() {
    List<Action> finished = new ArrayList<>();
    for (Supplier<@Nullable Action> pending : actions) {
      Action action = pending.get();
      if (action != null) {
        finished.add(action);
      }
    }
    return finished;
  }

  private Action startOf(Job job, Map<String, Allocation> allocations, String cause) {
    List<Attempt> attempts = new ArrayList<>(allocations.size());
    Map<String, PlacementRecord> records = new LinkedHashMap<>();
    allocations.forEach(
        (pod, allocation) -> {
          PlacementRecord record = job.recordOf(allocation);
          Task task = job.task(pod);
          task.store(record);
          task.beginAttempt();
          attempts.add(task.attempt(allocation));
          records.put(pod, record);
        });
    events.add(
        GangEvent.Kind.STARTED,
        job,
        Lists.transform(attempts, attempt -> attempt.pod().name()),
        cause,
        () -> "starts on " + Names.some(attempts.stream().map(Attempt::node).distinct().toList()));
    return new ActionValues.Start(
        job.name(),
        List.copyOf(allocations.values()),
        Collections.unmodifiableList(attempts),
        Collections.unmodifiableMap(records));
  }
}
