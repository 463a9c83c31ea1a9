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

  /** A node whose cards add up to enough can still lack a whole one, or a certain part. */
  private boolean sharesACardWithAVictim(Placement held) {
    return (held.pod().gpuClaims().stream().anyMatch(GpuClaim::isWhole)
            || !held.devices().isEmpty())
        && eviction.plan().stream()
            .flatMap(evict -> evict.placements().stream())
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
        name.equals(Resource.GPU) ? onHealthyCards(here, spec) : Placements.cost(here).get(name);
    return size.has(name) && used > size.get(name);
  }

  /** An unhealthy card is not allocatable, so a pod that runs on it takes nothing that is. */
  private static long onHealthyCards(List<Placement> held, Node node) {
    return node.gpus().stream()
        .filter(Gpu::healthy)
        .mapToLong(new NodeUsage(node, held)::cost)
        .sum();
  }

  private boolean maximumLacks(Resource name, Function<Gang, List<Placement>> moreOf) {
    DispatchTrace trace = eviction.trace();
    for (Limit limit : Limit.on(eviction.preemptor(), trace)) {
      Resources used =
          trace.usage(
              limit.counts(),
              gang ->
                  Stream.of(
                          trace.live(gang, eviction.planStart()),
                          moreOf.apply(gang),
                          gang.equals(eviction.preemptor()) ? room : List.<Placement>of())
                      .flatMap(List::stream)
                      .toList());
      if (limit.amounts().names().stream()
          .filter(each -> each.equals(name) || (Charges.isCards(each) && Charges.isCards(name)))
          .filter(each -> trace.charges().of(room).get(each) > 0)
          .anyMatch(each -> used.get(each) > limit.amounts().get(each))) {
        return true;
      }
    }
    return false;
  }
}
