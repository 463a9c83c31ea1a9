package dev.berth.testkit.internal.oracle;

import static dev.berth.testkit.internal.oracle.Assertions.require;
import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.queue.Queue;
import dev.berth.queue.QueueUsage;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that a host can see of one dispatch. A start or reservation that the same dispatch takes back
 * is not in it.
 *
 * @param gangs by name, each with the members that it had
 * @param guaranteed the tenants' gangs that had not lost their guarantee before the dispatch
 * @param minimums by gang, for those that state none and had live pods
 * @param holds the room of holds, before the dispatch and after it
 * @param records by pod, for those that were live before the dispatch
 * @param queues the top-level ones
 * @param fairShares by full name, the thousandths of cards that queues may reclaim, if they reclaim
 *     fair shares
 */
public record DispatchTrace(
    Instant now,
    CellConfig cells,
    List<Queue> queues,
    Map<String, Long> fairShares,
    JobOrder order,
    Map<String, Gang> gangs,
    Set<String> guaranteed,
    Map<String, Integer> minimums,
    Set<Placement> holds,
    Map<String, PlacementRecord> records,
    ClusterView before,
    List<Action> actions,
    ClusterView after) {
  /** Dispatches, and notes the state on both sides. */
  public static DispatchTrace run(
      Dispatcher dispatcher,
      Instant now,
      CellConfig cells,
      List<Queue> queues,
      JobOrder order,
      List<Gang> gangs) {
    ClusterView before = dispatcher.snapshot();
    Map<String, Gang> byName = new LinkedHashMap<>();
    Map<String, PlacementRecord> records = new HashMap<>();
    gangs.forEach(gang -> byName.put(gang.name(), gang));
    before.placements().stream()
        .filter(Placements::isLive)
        .map(held -> held.pod().name())
        .forEach(pod -> records.put(pod, dispatcher.record(pod).orElseThrow()));
    Set<String> guaranteed =
        gangs.stream()
            .filter(gang -> gang.tenant().isPresent() && gang.priority() >= 0)
            // A status is slow to work out, and only a gang that runs can have been demoted.
            .filter(
                gang ->
                    held(gang, before).stream().noneMatch(Placements::isLive)
                        || dispatcher.status(gang.name()).orElseThrow().guaranteed())
            .map(Gang::name)
            .collect(Collectors.toSet());
    Map<String, Integer> minimums = new HashMap<>();
    for (Gang gang : gangs) {
      if (gang.minMember().isEmpty() && held(gang, before).stream().anyMatch(Placements::isLive)) {
        minimums.put(gang.name(), dispatcher.status(gang.name()).orElseThrow().minimum());
      }
    }
    Set<Placement> holds = new HashSet<>(holdsOf(dispatcher, gangs, before));
    List<Action> actions = dispatcher.dispatch(now);
    ClusterView after = dispatcher.snapshot();
    holds.addAll(holdsOf(dispatcher, gangs, after));
    return new DispatchTrace(
        now,
        cells,
        queues,
        fairSharesOf(dispatcher),
        order,
        byName,
        guaranteed,
        minimums,
        holds,
        records,
        before,
        actions,
        after);
  }

  /** The queue without a name has no guarantee, so it may reclaim only a fair share. */
  public static Map<String, Long> fairSharesOf(Dispatcher dispatcher) {
    List<QueueUsage> rows =
        dispatcher
            .queues()
            .filter(Queues.class::isInstance)
            .map(queues -> ((Queues) queues).usage())
            .orElse(List.of());
    return rows.stream()
            .anyMatch(row -> row.name().isEmpty() && row.reclaimable().has(Resource.GPU))
        ? rows.stream()
            .collect(Collectors.toMap(QueueUsage::name, row -> row.reclaimable().get(Resource.GPU)))
        : Map.of();
  }

  /** Only a status tells a hold from a preemptor's reservation. */
  static List<Placement> holdsOf(
      Dispatcher dispatcher, Collection<Gang> gangs, ClusterView cluster) {
    List<Placement> holds = new ArrayList<>();
    for (Gang gang : gangs) {
      List<Placement> room = held(gang, cluster).stream().filter(Placements::isReserved).toList();
      if (!room.isEmpty()
          && dispatcher.status(gang.name()).orElseThrow().reasons().get(0).code()
              == ReasonCode.HOLDING_ROOM) {
        holds.addAll(room);
      }
    }
    return holds;
  }

  private static List<Placement> held(Gang gang, ClusterView cluster) {
    return gang.members().stream()
        .flatMap(m -> cluster.placement(m.pod().name()).stream())
        .toList();
  }

  public <T extends Action> List<T> actions(Class<T> kind) {
    return actions.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  public Gang gang(String name) {
    require(gangs.containsKey(name), () -> "gang " + name + " has no pods");
    return requireNonNull(gangs.get(name));
  }

  /** What a gang's pods held before the dispatch, in any state. */
  public List<Placement> heldBefore(Gang gang) {
    return held(gang, before);
  }

  /** What a gang's pods hold after the dispatch, in any state. */
  public List<Placement> heldAfter(Gang gang) {
    return held(gang, after);
  }

  public List<Placement> reservedBefore(Gang gang) {
    return reserved(gang, before);
  }

  /** What is reserved for a gang's members after the dispatch, destinations included. */
  public List<Placement> reservedAfter(Gang gang) {
    return reserved(gang, after);
  }

  private static List<Placement> reserved(Gang gang, ClusterView cluster) {
    return Stream.concat(
            held(gang, cluster).stream().filter(Placements::isReserved),
            Placements.destinationsOf(gang, cluster).stream())
        .toList();
  }

  /** A gang's pods that are on nodes, leaving ones too, after so many of the actions. */
  List<Placement> onNodes(Gang gang, int steps) {
    List<Placement> held = new ArrayList<>(heldBefore(gang));
    held.removeIf(Placements::isReserved);
    for (Action action : actions.subList(0, steps)) {
      if (action instanceof Action.Start start && start.gang().equals(gang.name())) {
        held.addAll(start.placements());
      }
    }
    return held;
  }

  /** A gang's pods that start or run after so many of the actions. */
  public List<Placement> live(Gang gang, int steps) {
    List<Placement> held = onNodes(gang, steps);
    for (Action action : actions.subList(0, steps)) {
      if (action instanceof Action.Evict evict) {
        evict.placements().forEach(gone -> held.removeIf(p -> p.pod().equals(gone.pod())));
      } else if (action instanceof Action.Stop stop) {
        stop.attempts().forEach(gone -> held.removeIf(p -> p.pod().equals(gone.pod())));
      }
    }
    return held.stream().filter(Placements::isLive).toList();
  }

  /** The records of a gang's live pods after so many of the actions. */
  List<PlacementRecord> records(Gang gang, int steps) {
    Map<String, PlacementRecord> all = new HashMap<>(records);
    actions(Action.Start.class).forEach(start -> all.putAll(start.records()));
    return live(gang, steps).stream().map(p -> requireNonNull(all.get(p.pod().name()))).toList();
  }

  /** Whether a gang's pods are, or would be, charged to its tenant after so many of the actions. */
  public boolean isGuaranteed(Gang gang, int steps) {
    return gang.tenant().isPresent()
        && gang.priority() >= 0
        && (guaranteed.contains(gang.name())
            || records(gang, steps).stream().allMatch(PlacementRecord::guaranteed));
  }

  /** When a gang's present run began, if it has live pods after so many of the actions. */
  public Optional<Instant> startedAt(Gang gang, int steps) {
    return records(gang, steps).stream()
        .flatMap(record -> record.startedAt().stream())
        .max(Comparator.naturalOrder());
  }

  QueuePath queueOf(Gang gang) {
    return pathTo(gang.queue());
  }

  QueuePath pathTo(String queue) {
    return QueuePath.of(queues, queue, fairShares);
  }

  Node node(String name) {
    return after.node(name).orElseThrow().node();
  }

  Charges charges() {
    return new Charges(this);
  }

  /** Whether a gang is in the queue at this depth of a path. */
  Predicate<Gang> isIn(QueuePath path, int depth) {
    return gang -> queueOf(gang).sharedDepth(path) > depth;
  }

  /** Whether a gang may evict another of its queue, by priority or by the order of jobs. */
  boolean mayOutrank(Gang gang, Gang other) {
    return gang.priority() > other.priority()
        || (gang.priority() == other.priority() && order.preempts());
  }

  /** Adds up the charges for some placements of each of some gangs. */
  Resources usage(Predicate<Gang> which, Function<Gang, List<Placement>> counted) {
    return gangs.values().stream()
        .filter(which)
        .map(counted.andThen(charges()::of))
        .reduce(Resources.none(), Resources::plus);
  }
}
