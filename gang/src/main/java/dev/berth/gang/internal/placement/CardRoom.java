package dev.berth.gang.internal.placement;

import com.google.common.primitives.Longs;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What is free on each card of a node, where it matters which card a member gets. Immutable. */
final class CardRoom {
  private final MemberKinds kinds;

  /** By kind and claim, the cards that had room at the start. */
  private final long[][] candidates;

  private final long[] share;
  private final long[] memory;
  private long idle;
  private long taken;

  CardRoom(MemberKinds kinds, long[][] candidates, NodeState node) {
    this.kinds = kinds;
    this.candidates = candidates;
    int cards = Long.SIZE - Long.numberOfLeadingZeros(node.presentGpuBits());
    share = IntStream.range(0, cards).mapToLong(node::freeGpuShare).toArray();
    memory = IntStream.range(0, cards).mapToLong(node::freeGpuMemory).toArray();
    idle = node.idleGpuBits();
  }

  private CardRoom(CardRoom from) {
    kinds = from.kinds;
    candidates = from.candidates;
    share = from.share.clone();
    memory = from.memory.clone();
    idle = from.idle;
  }

  /** Equal for nodes whose cards can stand in for each other. */
  Object signature() {
    return List.of(
        Arrays.stream(candidates).map(Longs::asList).toList(),
        Longs.asList(share),
        Longs.asList(memory),
        idle);
  }

  int size() {
    return share.length;
  }

  /** The cards of the member that was added last. */
  long taken() {
    return taken;
  }

  /** Adds a member on the fullest cards that have room, or the emptiest. Null if none have. */
  @Nullable CardRoom with(int kind, boolean spread) {
    CardRoom next = new CardRoom(this);
    List<GpuClaim> claims = kinds.pod(kind).gpuClaims();
    for (int c = 0; c < claims.size(); c++) {
      GpuClaim claim = claims.get(c);
      long pool = candidates[kind][c] & (claim.isWhole() ? next.idle : -1);
      for (int i = 0; i < claim.count(); i++) {
        int card = next.pick(claim, pool, spread);
        if (card < 0) {
          return null;
        }
        pool &= ~(1L << card);
        next.idle &= ~(1L << card);
        next.taken |= 1L << card;
        next.share[card] -= claim.share();
        next.memory[card] -= claim.isWhole() ? next.memory[card] : claim.memory();
      }
    }
    return next;
  }

  private int pick(GpuClaim claim, long pool, boolean spread) {
    int best = -1;
    for (long rest = pool; rest != 0; rest &= rest - 1) {
      int card = Long.numberOfTrailingZeros(rest);
      if (share[card] >= claim.share()
          && memory[card] >= claim.memory()
          && (best < 0 || isBetter(card, best, spread))) {
        best = card;
      }
    }
    return best;
  }

  private boolean isBetter(int card, int other, boolean spread) {
    int roomier = Long.compare(share[card], share[other]);
    roomier = roomier != 0 ? roomier : Long.compare(memory[card], memory[other]);
    return roomier == 0 ? suitors(card) < suitors(other) : spread == (roomier > 0);
  }

  private int suitors(int card) {
    int count = 0;
    for (long[] ofKind : candidates) {
      for (long cards : ofKind) {
        count += (int) (cards >>> card & 1);
      }
    }
    return count;
  }

  /** An upper bound on what members with cards are worth here: each card filled at its best. */
  double bound(double[] prices, int[] most, WorkBudget budget) {
    long[][] asks = new long[kinds.size()][2];
    double[] perCard = new double[kinds.size()];
    double sum = 0;
    for (int kind = 0; kind < kinds.size(); kind++) {
      if (candidates[kind].length == 0) {
        sum += Math.max(0, prices[kind]) * most[kind];
      } else {
        GpuClaim claim = kinds.pod(kind).gpuClaims().get(0);
        asks[kind] = new long[] {claim.share(), claim.memory()};
        perCard[kind] = prices[kind] / claim.count();
      }
    }
    for (int card = 0; card < size(); card++) {
      int[] here = new int[most.length];
      for (int kind = 0; kind < here.length; kind++) {
        boolean fits = candidates[kind].length > 0 && (candidates[kind][0] >>> card & 1) != 0;
        here[kind] = fits ? most[kind] : 0;
      }
      Knapsack best = new Knapsack(asks, kinds.rivals, here, perCard, budget);
      sum += best.bound(new long[] {share[card], memory[card]});
    }
    return sum;
  }
}
