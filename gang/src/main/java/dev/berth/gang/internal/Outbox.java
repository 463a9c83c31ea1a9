package dev.berth.gang.internal;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.gang.model.Action;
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

/** The actions of one dispatch. Until it ends, a start may gain extras or be taken back. */
final class Outbox {
  /** After this many, a job is evicted for real, so that jobs cannot take turns for ever. */
  private static final int MAX_RECALLS = 16;

  /** A start that was taken back whole gives null. */
  private final List<Supplier<@Nullable Action>> actions = new ArrayList<>();

  private final Multiset<Job> recalls = HashMultiset.create();

  /** By lane, the jobs whose starts may still be taken back. */
  private SetMultimap<String, Job> recallable = LinkedHashMultimap.create();

  /** The start that each pod is in. */
  private Map<String, Map<String, Allocation>> startsByPod = new HashMap<>();

  /** The start to which a job's extras are added. None may move ahead of an eviction. */
  private Map<Job, Map<String, Allocation>> openStarts = new HashMap<>();

  void add(Action action) {
    actions.add(() -> action);
    if (action instanceof Action.Evict) {
      openStarts = new HashMap<>();
    }
  }

  /** Without a lane, no reclaim can rest on the start. */
  void start(Job job, @Nullable String lane, List<Allocation> allocations) {
    if (lane != null) {
      recallable.put(lane, job);
    }
    Map<String, Allocation> start = openStarts.computeIfAbsent(job, this::open);
    for (Allocation allocation : allocations) {
      start.put(allocation.name(), allocation);
      startsByPod.put(allocation.name(), start);
    }
  }

  private Map<String, Allocation> open(Job job) {
    Map<String, Allocation> start = new LinkedHashMap<>();
    actions.add(() -> start.isEmpty() ? null : startOf(job, start));
    return start;
  }

  boolean mayRecall(Job job) {
    return recalls.count(job) < MAX_RECALLS;
  }

  /**
   * Takes back the starts among these allocations that the host has not seen, and names the pods.
   */
  Set<String> recall(Job job, List<Allocation> allocations) {
    Set<String> recalled = new LinkedHashSet<>();
    if (mayRecall(job)) {
      recalls.add(job);
      for (Allocation allocation : allocations) {
        Map<String, Allocation> start = startsByPod.remove(allocation.name());
        if (start != null) {
          start.remove(allocation.name());
          recalled.add(allocation.name());
        }
      }
      // A later start must come after that of the job which took its place.
      openStarts.remove(job);
    }
    return recalled;
  }

  Set<String> lanesWithRecallableStarts() {
    return recallable.keySet();
  }

  Set<Job> recallableIn(String lane) {
    return recallable.get(lane);
  }

  boolean isRecallable(Allocation allocation) {
    return startsByPod.containsKey(allocation.name());
  }

  /** Makes a lane's starts final, so that only a real eviction can undo them. */
  void seal(String lane) {
    recallable.removeAll(lane).forEach(job -> job.seats.keySet().forEach(startsByPod::remove));
  }

  List<Action> drain() {
    List<Action> drained = new ArrayList<>();
    for (Supplier<@Nullable Action> pending : actions) {
      Action action = pending.get();
      if (action != null) {
        drained.add(action);
      }
    }
    actions.clear();
    recalls.clear();
    // Clearing would cost as much as the largest dispatch so far.
    startsByPod = new HashMap<>();
    recallable = recallable.isEmpty() ? recallable : LinkedHashMultimap.create();
    openStarts = new HashMap<>();
    return drained;
  }

  private static Action startOf(Job job, Map<String, Allocation> allocations) {
    Map<String, PlacementRecord> records = new LinkedHashMap<>();
    allocations.forEach(
        (pod, allocation) -> {
          PlacementRecord record = Enactor.recordOf(job, allocation);
          job.seat(pod).stored = record;
          records.put(pod, record);
        });
    return new Actions.Start(
        job.name(), List.copyOf(allocations.values()), Collections.unmodifiableMap(records));
  }
}
