package dev.berth.gang.internal.job;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A job's moves so far.
 *
 * @param left the nodes on which a move has stopped it
 * @param destination while it moves, the node of each member
 */
public record MoveHistory(int count, Set<String> left, Map<String, String> destination) {
  static final MoveHistory NONE = new MoveHistory(0, Set.of(), Map.of());

  private static final Duration FIRST_REST = Duration.ofMinutes(10);
  private static final int MAX_DOUBLINGS = 20;

  MoveHistory after(List<Allocation> from, List<Allocation> to) {
    Set<String> nodes = new TreeSet<>(left);
    from.forEach(pod -> nodes.add(pod.node()));
    Map<String, String> byPod = new TreeMap<>();
    to.forEach(pod -> byPod.put(pod.name(), pod.node()));
    return new MoveHistory(count + 1, nodes, byPod);
  }

  MoveHistory ended() {
    return new MoveHistory(count, left, Map.of());
  }

  /**
   * How long it runs before it moves again. A job that has just moved has the least to lose, so
   * without a rest that grows it would always be chosen, and never finish.
   */
  public Duration rest() {
    return count == 0
        ? Duration.ZERO
        : FIRST_REST.multipliedBy(1L << Math.min(count - 1, MAX_DOUBLINGS));
  }

  /** Returns a request of the job that keeps off the nodes that it has left. */
  public PlacementRequest withoutReturn(PlacementRequest request, Ledger ledger) {
    if (left.isEmpty()) {
      return request;
    }
    BitSet slots = new BitSet();
    slots.set(0, ledger.slotCount());
    left.stream().mapToInt(ledger::slotOf).filter(slot -> slot >= 0).forEach(slots::clear);
    return request.among(slots);
  }
}
