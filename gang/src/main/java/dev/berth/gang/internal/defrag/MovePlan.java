package dev.berth.gang.internal.defrag;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where a waiting job goes, and the gangs that make way for it. Nothing in it is booked. */
public record MovePlan(List<Allocation> placed, List<Move> moves) {
  /** A gang and its destination. */
  public record Move(Mover mover, List<Allocation> to) {}

  public Price price() {
    Price sum = Price.NOTHING;
    for (Move move : moves) {
      sum = sum.plus(move.mover.price());
    }
    return sum;
  }

  List<Mover> movers() {
    return moves.stream().map(Move::mover).toList();
  }

  MovePlan without(Move move) {
    return new MovePlan(
        placed, moves.stream().filter(other -> !other.mover.equals(move.mover)).toList());
  }

  boolean takesANodeOf(Mover mover) {
    Set<String> nodes = mover.pods().stream().map(Allocation::node).collect(Collectors.toSet());
    return Iterables.any(room(), member -> nodes.contains(member.node()));
  }

  /** The pods that stop. */
  public List<Allocation> stopped() {
    return Mover.podsOf(movers());
  }

  /** The job's room and all destinations. */
  public List<Allocation> room() {
    return Stream.concat(placed.stream(), moves.stream().flatMap(move -> move.to.stream()))
        .toList();
  }
}
