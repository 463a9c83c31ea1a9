package dev.berth.queue;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Room that a queue's leaving pods have yet to hand over to its own reserved ones. */
final class Handovers {
  private final ListMultimap<String, Placement> byNode = ArrayListMultimap.create();
  private final Map<Placement, Resources> costs = new HashMap<>();

  void addAll(Map<Placement, Resources> leavingOrReserved) {
    costs.putAll(leavingOrReserved);
    leavingOrReserved.keySet().forEach(held -> byNode.put(held.node(), held));
  }

  /**
   * Takes out of a sum over all the queue's pods what it counts twice. Under a maximum, reserved
   * pods also wait for the share of pods that leave other cards.
   */
  Resources countOnce(Resources sum, Resources max) {
    Resources used = sum.minus(onSameRoom());
    Resources leaving = cost(in(Placement.State.TERMINATING));
    Resources reserved = cost(in(Placement.State.RESERVED));
    for (Resource name : max.names()) {
      long least = sum.get(name) - Math.min(leaving.get(name), reserved.get(name));
      long most = Math.max(least, max.get(name));
      used = used.get(name) > most ? used.with(name, most) : used;
    }
    return used;
  }

  private List<Placement> in(Placement.State state) {
    return byNode.values().stream().filter(held -> held.state() == state).toList();
  }

  private Resources onSameRoom() {
    return Multimaps.asMap(byNode).values().stream()
        .map(this::onOneNode)
        .reduce(Resources.none(), Resources::plus);
  }

  private Resources onOneNode(List<Placement> held) {
    List<Placement> leaving = overlapping(held, Placement.State.TERMINATING);
    List<Placement> reserved = overlapping(held, Placement.State.RESERVED);
    Resources freed = cost(leaving);
    Resources both = freed.minus(freed.minus(cost(reserved)));
    long cards = Long.bitCount(cards(leaving) & cards(reserved));
    for (Resource name : both.names()) {
      if (name.equals(Resource.GPU) || name.name().startsWith(Resource.GPU.name() + "/")) {
        both = both.with(name, Math.min(both.get(name), cards * Gpu.WHOLE));
      }
    }
    return both;
  }

  private static List<Placement> overlapping(List<Placement> held, Placement.State state) {
    return held.stream()
        .filter(
            one ->
                one.state() == state
                    && held.stream()
                        .anyMatch(other -> other.state() != state && overlap(one, other)))
        .toList();
  }

  /** Only cards have a place within a node. */
  private static boolean overlap(Placement one, Placement other) {
    return one.gpus().isEmpty()
        || other.gpus().isEmpty()
        || (one.gpus().bits() & other.gpus().bits()) != 0;
  }

  private static long cards(List<Placement> held) {
    return held.stream().mapToLong(pod -> pod.gpus().bits()).reduce(0, (one, other) -> one | other);
  }

  private Resources cost(List<Placement> held) {
    return held.stream()
        .map(pod -> requireNonNull(costs.get(pod)))
        .reduce(Resources.none(), Resources::plus);
  }
}
