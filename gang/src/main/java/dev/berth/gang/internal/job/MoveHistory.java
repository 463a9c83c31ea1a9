package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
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
 * @param departed those members of a submitted job that have gone, and have yet to be replaced
 */
public record MoveHistory(
    int count, Set<String> left, Map<String, String> destination, Map<String, Member> departed) {
  static final MoveHistory NONE = new MoveHistory(0, Set.of(), Map.of());

  private static final Duration FIRST_REST = Duration.ofMinutes(10);
  private static final int MAX_DOUBLINGS = 20;

  /** A record's size may not grow with its gang. */
  private static final int MAX_NODES_IN_A_RECORD = 16;

  public MoveHistory(int count, Set<String> left, Map<String, String> destination) {
    this(count, left, destination, Map.of());
  }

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

  MoveHistory withDeparted(Member member) {
    Map<String, Member> members = new TreeMap<>(departed);
    members.put(member.pod().name(), member);
    return new MoveHistory(count, left, destination, members);
  }

  /** The successor takes the place of a departed member. */
  MoveHistory withSuccessor(String pod, String successor) {
    Map<String, String> byPod = new TreeMap<>(destination);
    byPod.put(successor, requireNonNull(byPod.remove(pod)));
    Map<String, Member> members = new TreeMap<>(departed);
    members.remove(pod);
    return new MoveHistory(count, left, byPod, members);
  }

  /** Returns a pod's record with what a restart must know of these moves. */
  public PlacementRecord noteIn(PlacementRecord record, String pod) {
    if (count == 0) {
      return record;
    }
    PlacementRecord moved =
        record.withMoves(count, left.stream().limit(MAX_NODES_IN_A_RECORD).toList());
    String node = destination.get(pod);
    return node == null ? moved.withoutMovingTo() : moved.withMovingTo(node);
  }

  /** Adds what {@link #noteIn} wrote. */
  MoveHistory with(PlacementRecord record, String pod) {
    Map<String, String> byPod = new TreeMap<>(destination);
    record.movingTo().ifPresent(node -> byPod.put(pod, node));
    return new MoveHistory(
        Math.max(count, record.moves()),
        new TreeSet<>(Sets.union(left, record.movedOff())),
        byPod,
        departed);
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
