package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Which resources a plan's preemptor lacked: those for want of which its nodes or its queues'
 * maximums could not have the victims back. Others' reservations may come and go within a dispatch,
 * so there is an answer without them and one with them all.
 */
record Shortages(Eviction eviction, List<Placement> room) {
  boolean surely(Resource name) {
    return lacks(name, List.of(), unused -> List.of());
  }

  boolean perhaps(Resource name) {
    DispatchTrace trace = eviction.trace();
    List<Placement> unsure =
        Stream.of(trace.before(), trace.after())
            .flatMap(cluster -> cluster.placements().stream())
            .filter(
                held ->
                    !room.contains(held) && (Placements.isReserved(held) || isLeavingAlready(held)))
            .distinct()
            .toList();
    return room.isEmpty()
        || (name.equals(Resource.GPU) && room.stream().anyMatch(this::sharesACardWithAVictim))
        || lacks(
            name,
            unsure,
            gang -> unsure.stream().filter(held -> Placements.isOf(gang, held)).toList());
  }

  /** A node whose cards add up to enough can still lack a whole one. */
  private boolean sharesACardWithAVictim(Placement held) {
    return held.pod().gpuClaims().stream().anyMatch(GpuClaim::isWhole)
        && eviction.action().placements().stream()
            .anyMatch(
                taken ->
                    taken.node().equals(held.node())
                        && (taken.gpus().bits() & held.gpus().bits()) != 0);
  }

  private boolean isLeavingAlready(Placement held) {
    return held.state() == Placement.State.TERMINATING
        && eviction.trace().before().placements().contains(held);
  }

  private boolean lacks(
      Resource name, List<Placement> more, Function<Gang, List<Placement>> moreOf) {
    return Placements.cost(room).get(name) > 0
        && (room.stream().anyMatch(held -> nodeLacks(held.node(), name, more))
            || maximumLacks(name, moreOf));
  }

  private boolean nodeLacks(String node, Resource name, List<Placement> more) {
    DispatchTrace trace = eviction.trace();
    Stream<Placement> live =
        trace.gangs().values().stream()
            .flatMap(gang -> trace.live(gang, eviction.planStart()).stream());
    Stream<Placement> daemons =
        trace.before().placements().stream().filter(held -> held.pod().kind().permanent());
    List<Placement> here =
        Stream.of(live, daemons, room.stream(), more.stream())
            .flatMap(pods -> pods.filter(held -> held.node().equals(node)))
            .distinct()
            .toList();
    Node spec = trace.after().node(node).orElseThrow().node();
    Resources size = spec.allocatable();
    long used =
        name.equals(Resource.GPU)
            ? here.stream().mapToLong(held -> onHealthyCards(held, spec)).sum()
            : Placements.cost(here).get(name);
    return size.has(name) && used > size.get(name);
  }

  /** An unhealthy card is not allocatable, so a pod that runs on it takes nothing that is. */
  private static long onHealthyCards(Placement held, Node node) {
    long cost = 0;
    for (Gpu card : node.gpus()) {
      for (int claim = 0; card.healthy() && claim < held.gpusByClaim().size(); claim++) {
        if (held.gpusByClaim().get(claim).contains(card.index())) {
          cost += held.pod().gpuClaims().get(claim).costOn(card);
        }
      }
    }
    return cost;
  }

  private boolean maximumLacks(Resource name, Function<Gang, List<Placement>> moreOf) {
    DispatchTrace trace = eviction.trace();
    QueuePath path = trace.queueOf(eviction.preemptor());
    for (int depth = 0; depth < path.queues().size(); depth++) {
      Resources max = path.queues().get(depth).max();
      Resources used =
          trace
              .usage(path, depth, gang -> trace.live(gang, eviction.planStart()))
              .plus(trace.usage(path, depth, moreOf))
              .plus(Placements.cost(room));
      if (max.has(name) && used.get(name) > max.get(name)) {
        return true;
      }
    }
    return false;
  }
}
