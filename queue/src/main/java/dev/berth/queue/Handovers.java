package dev.berth.queue;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.List;

/** Room that a queue's leaving pods have yet to hand over to its own reserved ones. */
final class Handovers {
  private final ListMultimap<String, Placement> byNode = ArrayListMultimap.create();

  void addAll(List<Placement> leavingOrReserved) {
    leavingOrReserved.forEach(held -> byNode.put(held.node(), held));
  }

  /** What a sum over all the queue's pods counts twice. */
  Resources total() {
    return Multimaps.asMap(byNode).values().stream()
        .map(Handovers::onOneNode)
        .reduce(Resources.none(), Resources::plus);
  }

  private static Resources onOneNode(List<Placement> held) {
    List<Placement> leaving = overlapping(held, Placement.State.TERMINATING);
    List<Placement> reserved = overlapping(held, Placement.State.RESERVED);
    Resources freed = cost(leaving);
    Resources both = freed.minus(freed.minus(cost(reserved)));
    long cards = Long.bitCount(cards(leaving) & cards(reserved));
    return both.with(Resource.GPU, Math.min(both.get(Resource.GPU), cards * Gpu.WHOLE));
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

  private static Resources cost(List<Placement> held) {
    return held.stream()
        .map(pod -> pod.pod().requests().with(Resource.GPU, pod.gpuCost()))
        .reduce(Resources.none(), Resources::plus);
  }
}
