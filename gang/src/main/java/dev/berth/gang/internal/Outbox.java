package dev.berth.gang.internal;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.Holding;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.PlacementRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The actions of one dispatch. Until it ends, a start may gain extras or be taken back. */
final class Outbox {
  /** After this many, a job is evicted for real, so that jobs cannot take turns for ever. */
  private static final int MAX_RECALLS = 16;

  private final List<Supplier<Stream<Action>>> actions = new ArrayList<>();
  private final Multiset<Job> recalls = HashMultiset.create();

  /** The start that each pod is in. */
  private Map<String, Map<String, Holding>> startsByPod = new HashMap<>();

  /** The start to which a job's extras are added. None may move ahead of an eviction. */
  private Map<Job, Map<String, Holding>> openStarts = new HashMap<>();

  void add(Action action) {
    actions.add(() -> Stream.of(action));
    if (action instanceof Action.Evict) {
      openStarts = new HashMap<>();
    }
  }

  void start(Job job, List<Holding> holdings) {
    Map<String, Holding> start = openStarts.computeIfAbsent(job, this::open);
    for (Holding holding : holdings) {
      start.put(holding.name(), holding);
      startsByPod.put(holding.name(), start);
    }
  }

  private Map<String, Holding> open(Job job) {
    Map<String, Holding> start = new LinkedHashMap<>();
    actions.add(() -> start.isEmpty() ? Stream.empty() : Stream.of(startOf(job, start)));
    return start;
  }

  /** Takes back the starts among these holdings that the host has not seen, and names the pods. */
  Set<String> recall(Job job, List<Holding> holdings) {
    Set<String> recalled = new LinkedHashSet<>();
    if (recalls.add(job, 1) < MAX_RECALLS) {
      for (Holding holding : holdings) {
        Map<String, Holding> start = startsByPod.remove(holding.name());
        if (start != null) {
          start.remove(holding.name());
          recalled.add(holding.name());
        }
      }
      // A later start must come after that of the job which took its place.
      openStarts.remove(job);
    }
    return recalled;
  }

  List<Action> drain() {
    List<Action> drained = new ArrayList<>();
    actions.forEach(action -> action.get().forEach(drained::add));
    actions.clear();
    recalls.clear();
    // Clearing would cost as much as the largest dispatch so far.
    startsByPod = new HashMap<>();
    openStarts = new HashMap<>();
    return drained;
  }

  private static Action startOf(Job job, Map<String, Holding> holdings) {
    Map<String, PlacementRecord> records = new LinkedHashMap<>();
    holdings.forEach(
        (pod, holding) -> {
          PlacementRecord record = Enactor.recordOf(job, holding);
          job.seat(pod).stored = record;
          records.put(pod, record);
        });
    return new Action.Start(job.name(), List.copyOf(holdings.values()), records);
  }
}
