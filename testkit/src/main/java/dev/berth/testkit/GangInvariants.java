package dev.berth.testkit;

import static dev.berth.testkit.internal.oracle.Assertions.require;
import static dev.berth.testkit.internal.oracle.Placements.isLive;
import static dev.berth.testkit.internal.oracle.Placements.isReserved;

import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.gang.model.Segment;
import dev.berth.gang.model.StopReason;
import dev.berth.testkit.internal.host.HostedPod;
import dev.berth.testkit.internal.oracle.Cells;
import dev.berth.testkit.internal.oracle.DeviceClashes;
import dev.berth.testkit.internal.oracle.DispatchTrace;
import dev.berth.testkit.internal.oracle.Eviction;
import dev.berth.testkit.internal.oracle.EvictionRights;
import dev.berth.testkit.internal.oracle.ExclusiveRule;
import dev.berth.testkit.internal.oracle.Headcount;
import dev.berth.testkit.internal.oracle.MaintenanceRules;
import dev.berth.testkit.internal.oracle.NodeUsage;
import dev.berth.testkit.internal.oracle.Obstructions;
import dev.berth.testkit.internal.oracle.Placements;
import dev.berth.testkit.internal.oracle.SegmentRule;
import dev.berth.testkit.internal.oracle.StandardFilters;
import dev.berth.topology.Chain;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * What must be true of gangs after any {@link Host#dispatch}, whatever the order and the eviction
 * rule. Each assertion works from the host's own books and the snapshots, and throws {@link
 * AssertionError}.
 */
public final class GangInvariants {
  private static final int MAX_LEAVING_SETS = 2;

  private GangInvariants() {}

  /** Asserts all of this class's invariants. */
  public static void assertAll(Host host, Turn turn) {
    assertHostAgrees(host);
    assertCardsExclusive(turn);
    assertAllOrNothing(host, turn);
    assertStartsAllowed(turn);
    assertWindowsKept(host, turn);
    assertBordersRespected(host, turn);
    assertVictimsWereInTheWay(host, turn);
    assertAtMostTwoSetsLeave(host);
    assertRoomIsKeptOnlyForRepairs(turn);
    assertWaitingLeavesNoTrace(turn);
    assertNobodyOverslept(host);
  }

  /** Asserts that the actions so far gave the host every placement and every present record. */
  public static void assertHostAgrees(Host host) {
    for (HostedPod pod : host.pods.values()) {
      Optional<Placement> held =
          host.dispatcher().placement(pod.name()).filter(p -> !isReserved(p));
      require(
          held.map(Placement::node).orElse("").equals(pod.node)
              && held.filter(Placements::isLive).isPresent() == pod.isLive(),
          () -> pod.name() + " is " + pod.phase + " on " + pod.node + ", but booked as " + held);
      if (pod.isLive()) {
        PlacementRecord record = host.dispatcher().record(pod.name()).orElseThrow();
        require(
            record.equals(pod.record),
            () -> pod.name() + " has stored " + pod.record + ", but its record is " + record);
      }
    }
  }

  /**
   * Asserts that no card, device or counter is used beyond its whole, nor reserved beyond it. MIG
   * instances do not overlap, and a card that has any serves nothing else.
   */
  public static void assertCardsExclusive(Turn turn) {
    for (NodeView node : turn.after().nodes()) {
      for (List<Placement> held :
          node.placements().stream()
              .collect(Collectors.partitioningBy(Placements::isReserved))
              .values()) {
        NodeUsage usage = new NodeUsage(node.node(), held);
        for (Gpu gpu : node.node().gpus()) {
          require(
              usage.usedShare(gpu) <= Gpu.WHOLE,
              () -> "card " + gpu.index() + " is booked twice among " + node.placements());
        }
        List<String> clashes = DeviceClashes.among(held, node.node());
        require(clashes.isEmpty(), () -> clashes + " among " + held);
      }
    }
  }

  /**
   * Asserts that a gang that starts or reserves has its minimum, in one chain and of its card type,
   * and that a victim is a whole gang or leaves its minimum behind.
   */
  public static void assertAllOrNothing(Host host, Turn turn) {
    Set<String> broken = new HashSet<>();
    for (Eviction eviction : Eviction.allOf(turn.trace)) {
      if (eviction.action().wholeGang()) {
        broken.add(eviction.action().gang());
        eviction.require(eviction.survivors().isEmpty(), "leaves some of the gang");
      }
    }
    for (Action.Stop stop : turn.actions(Action.Stop.class)) {
      if (stop.reason() == StopReason.SEGMENT_REPAIR) {
        SegmentRule.check(turn.trace, stop);
        broken.add(stop.gang());
      }
    }
    for (Action.Evict evict : turn.actions(Action.Evict.class)) {
      if (!broken.contains(evict.gang())) {
        requireMinimum(host, turn, turn.trace.gang(evict.gang()), Placements::isLive);
      }
    }
    for (Action.Start start : turn.actions(Action.Start.class)) {
      if (!broken.contains(start.gang())) {
        requireMinimum(host, turn, turn.trace.gang(start.gang()), Placements::isLive);
        requireOneChain(host, turn, start);
      }
    }
    for (Gang gang : turn.trace.gangs().values()) {
      if (turn.trace.heldAfter(gang).stream().anyMatch(Placements::isReserved)
          && Placements.destinationsOf(gang, turn.after()).isEmpty()) {
        requireMinimum(host, turn, gang, held -> isLive(held) || isReserved(held));
      }
    }
  }

  private static void requireMinimum(Host host, Turn turn, Gang gang, Predicate<Placement> counts) {
    int minimum = gang.minMember().orElseGet(() -> status(host, gang).minimum());
    long present =
        turn.trace.heldAfter(gang).stream().filter(counts).count()
            + host.hosted(gang.name()).succeeded;
    require(
        present >= minimum,
        () -> turn.trace.heldAfter(gang) + " is short of the minimum " + minimum);
  }

  private static void requireOneChain(Host host, Turn turn, Action.Start start) {
    Gang gang = turn.trace.gang(start.gang());
    List<Placement> live = turn.trace.heldAfter(gang).stream().filter(Placements::isLive).toList();
    List<Placement> earlier =
        live.stream().filter(p -> !start.records().containsKey(p.pod().name())).toList();
    require(
        gang.anyChain()
            || typesOf(host, earlier, Chain::name).size() > 1
            || typesOf(host, live, Chain::name).size() <= 1,
        () -> live + " spans chains");
    require(
        gang.pinnedCell().isPresent()
            || gang.cardType().isEmpty()
            || Set.of(gang.cardType().get())
                .containsAll(typesOf(host, start.placements(), Chain::cardType)),
        () -> start + " is not on cards of type " + gang.cardType());
  }

  private static Set<String> typesOf(
      Host host, List<Placement> held, Function<Chain, String> type) {
    Set<String> types = new HashSet<>();
    for (Placement placement : held) {
      for (int card : placement.gpus().toList()) {
        types.add(Cells.chainOf(host.cells(), placement.node(), card).map(type).orElse(""));
      }
    }
    return types;
  }

  /**
   * Asserts that pods start only on ready, allowed nodes and healthy cards, with room enough and
   * beside no pod that they must avoid. Their devices meet their claims and cost what they are said
   * to, and no exclusive gang shares its domain.
   */
  public static void assertStartsAllowed(Turn turn) {
    for (Action.Start start : turn.actions(Action.Start.class)) {
      Set<String> allowed = turn.trace.gang(start.gang()).allowedNodes();
      for (Placement started : start.placements()) {
        NodeView view = turn.after().node(started.node()).orElseThrow();
        Node node = view.node();
        NodeUsage others =
            new NodeUsage(
                node,
                view.placements().stream()
                    .filter(p -> !isReserved(p) && !p.pod().equals(started.pod()))
                    .toList());
        Resources asked = started.pod().requests();
        require(
            node.ready()
                && !node.cordoned()
                && (allowed.isEmpty() || allowed.contains(node.name()))
                && started.gpus().toList().stream().allMatch(view.healthyGpus()::contains)
                && asked.without(Resource.GPU).names().stream()
                    .allMatch(resource -> asked.get(resource) <= others.free(resource)),
            () -> started + " may not start on " + node + " beside " + others.held());
        require(
            others.held().stream()
                .noneMatch(p -> StandardFilters.keptApart(p.pod(), node, started.pod(), node)),
            () -> started + " must keep away from one of " + others.held());
        List<String> broken = DeviceClashes.of(started, others.held(), node);
        require(broken.isEmpty(), () -> started + " breaks " + broken + " beside " + others.held());
      }
      SegmentRule.check(turn.trace, start);
    }
    ExclusiveRule.check(turn.trace);
  }

  /**
   * Asserts that each eviction has the right that its {@linkplain Action.Evict#reason reason}
   * claims, and that only an owner of cells takes a protected pod. {@link QueueInvariants} checks
   * what a right asks of the queues. A move must be of a whole, movable gang, reserve a destination
   * for each pod, and gain somebody room. An eviction rule is not consulted, and within a tenant it
   * must follow the priorities.
   */
  public static void assertBordersRespected(Host host, Turn turn) {
    boolean hasQueues = host.dispatcher().queues().isPresent();
    Eviction.allOf(turn.trace).forEach(eviction -> EvictionRights.check(eviction, hasQueues));
  }

  /**
   * Asserts that each victim was in its preemptor's way in a manner that the eviction's reason
   * allows: on one of its nodes, by a required rule between pods, or by filling the tenant's quota
   * or a queue's maximum or guarantee. A victim of maintenance was in an open window.
   */
  public static void assertVictimsWereInTheWay(Host host, Turn turn) {
    for (Eviction eviction : Eviction.allOf(turn.trace)) {
      if (eviction.isADrain()) {
        MaintenanceRules.checkDrain(eviction, host.windows.values());
      } else {
        Obstructions.check(eviction);
      }
    }
  }

  /** Asserts that no gang starts where a maintenance window opens before its stated end. */
  public static void assertWindowsKept(Host host, Turn turn) {
    MaintenanceRules.checkStarts(turn.trace, host.windows.values());
  }

  /** Asserts that the victims of at most two plans of one preemptor are still leaving. */
  public static void assertAtMostTwoSetsLeave(Host host) {
    for (String gang : host.gangs.keySet()) {
      long sets = leavingSets(host, gang);
      require(sets <= MAX_LEAVING_SETS, () -> gang + " has " + sets + " sets of victims leaving");
    }
  }

  private static long leavingSets(Host host, String preemptor) {
    return host.pods.values().stream()
        .filter(pod -> pod.phase == HostedPod.Phase.EVICTED)
        .map(pod -> pod.evictedBy)
        .filter(plan -> plan != null && plan.preemptor().equals(preemptor))
        .distinct()
        .count();
  }

  /** Asserts that room for replacements is kept only for gangs that run below their minimum. */
  public static void assertRoomIsKeptOnlyForRepairs(Turn turn) {
    List<Placement> kept = new ArrayList<>(turn.after().placements());
    kept.removeIf(held -> !Placements.isPlaceholder(held));
    int steps = turn.actions().size();
    for (Gang gang : kept.isEmpty() ? List.<Gang>of() : turn.trace.gangs().values()) {
      Headcount count = Headcount.of(turn.trace, gang, steps);
      List<Placement> room = Placements.keptFor(gang, turn.after());
      // A segment starts as a whole, even if the minimum lacks only some of it.
      int unit =
          gang.members().stream()
              .flatMap(member -> member.segments().stream())
              .mapToInt(Segment::size)
              .max()
              .orElse(1);
      int lacking = (Math.max(0, -count.spare()) + unit - 1) / unit * unit;
      if (!turn.trace.live(gang, steps).isEmpty()
          && (!count.rolesMet() || room.size() <= lacking)) {
        kept.removeAll(room);
      }
    }
    require(kept.isEmpty(), () -> kept + " is kept for no member that a running gang lacks");
  }

  /** Asserts that, reservations aside, only the pods that an action names have changed. */
  public static void assertWaitingLeavesNoTrace(Turn turn) {
    Set<String> named = new HashSet<>();
    turn.actions(Action.Start.class).forEach(start -> named.addAll(start.records().keySet()));
    turn.actions(Action.Evict.class)
        .forEach(evict -> evict.placements().forEach(p -> named.add(p.pod().name())));
    turn.actions(Action.Stop.class)
        .forEach(stop -> stop.attempts().forEach(attempt -> named.add(attempt.pod().name())));
    require(
        others(turn.before(), named).equals(others(turn.after(), named)),
        () -> turn.before().placements() + " became " + turn.after().placements() + " by " + turn);
  }

  private static Set<List<Object>> others(ClusterView cluster, Set<String> named) {
    return cluster.placements().stream()
        .filter(p -> !isReserved(p) && !named.contains(p.pod().name()))
        .map(
            p -> List.<Object>of(p.pod().name(), p.node(), p.gpusByClaim(), p.devices(), p.state()))
        .collect(Collectors.toSet());
  }

  /** Asserts that no gang waits with nothing while a dry run of its twin would start. */
  public static void assertNobodyOverslept(Host host) {
    // A twin adds to its queue's demand, and so lowers the fair shares of the others.
    boolean sharesDiffer = !DispatchTrace.fairSharesOf(host.dispatcher()).isEmpty();
    for (Gang gang : host.gangs()) {
      if (host.hosted(gang.name()).avoiding
          || !status(host, gang).destination().isEmpty()
          || isBarredFromAHold(host, gang)
          || host.hosted(gang.name()).succeeded > 0
          || gang.members().stream()
              .anyMatch(m -> host.dispatcher().placement(m.pod().name()).isPresent())
          || status(host, gang).reasons().stream()
              .anyMatch(reason -> reason.code() == ReasonCode.PLUGIN_FAILED)) {
        continue;
      }
      Gang twin =
          DispatchGenerators.renamed(gang, "twin").toBuilder()
              .minMember(gang.minMember().orElseGet(() -> status(host, gang).minimum()))
              .build();
      DryRun run;
      try {
        run = host.dispatcher().dryRun(twin);
      } catch (PluginException e) {
        // The plugin fails only once there are victims to try, so the gang cannot start.
        continue;
      }
      require(
          run.status().state() != GangStatus.State.RUNNING
              && (run.evictions().isEmpty()
                  || takesOverAFreshPlan(host, gang, run)
                  || (sharesDiffer
                      && run.evictions().stream()
                          .anyMatch(evict -> evict.reason() == EvictionReason.RECLAIM))
                  || leavingSets(host, gang.name()) == MAX_LEAVING_SETS),
          () -> status(host, gang) + " sleeps, but a dry run gives " + run);
    }
  }

  /**
   * A dispatch keeps a lower priority's reservation where taking it would leave its victims evicted
   * for nobody, and asks for another dispatch a millisecond later. A dry run is free of that.
   */
  private static boolean takesOverAFreshPlan(Host host, Gang gang, DryRun run) {
    String awaited = run.status().reasons().toString();
    return host.dispatcher().nextDeadline().equals(Optional.of(host.now().plusMillis(1)))
        && host.pods.values().stream()
            .anyMatch(
                pod ->
                    pod.evictedBy != null
                        && host.dispatcher()
                            .status(pod.evictedBy.preemptor())
                            .filter(
                                other ->
                                    other.state() == GangStatus.State.RESERVING
                                        && other.queue().equals(gang.queue())
                                        && other.priority() < gang.priority())
                            .isPresent()
                        && awaited.contains(pod.name()));
  }

  /** A backfilled gang that overran is barred by name, so a dry run of its twin proves nothing. */
  private static boolean isBarredFromAHold(Host host, Gang gang) {
    return host.hosted(gang.name()).barredBy.stream()
        .flatMap(holder -> host.dispatcher().status(holder).stream())
        .anyMatch(holder -> holder.state() != GangStatus.State.RUNNING);
  }

  private static GangStatus status(Host host, Gang gang) {
    return host.dispatcher().status(gang.name()).orElseThrow();
  }
}
