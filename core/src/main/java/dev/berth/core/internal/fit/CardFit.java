package dev.berth.core.internal.fit;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.GpuChooser;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Fits a pod's claims onto the cards of one node. Sets of cards are bit masks.
 *
 * <p>One claim is a count of the cards with room. Several are bin packing, solved by backtracking
 * over cards that differ, largest claim first, and given up as "no" after {@link #MAX_STEPS}.
 */
public final class CardFit {
  private static final int MAX_STEPS = 20_000;

  private final List<GpuClaim> claims;
  private final long[] candidates;
  private final long[] chosen;
  private final int[] share;
  private final long[] memory;
  private final Integer[] order;
  private int steps;

  private CardFit(List<GpuClaim> claims, NodeState node, long allowed) {
    this.claims = claims;
    candidates = claims.stream().mapToLong(claim -> candidates(claim, node) & allowed).toArray();
    chosen = new long[claims.size()];
    int cards = Long.SIZE - Long.numberOfLeadingZeros(node.presentGpuBits());
    share = IntStream.range(0, cards).map(node::freeGpuShare).toArray();
    memory = IntStream.range(0, cards).mapToLong(node::freeGpuMemory).toArray();
    order = IntStream.range(0, claims.size()).boxed().toArray(Integer[]::new);
    Arrays.sort(
        order,
        Comparator.<Integer>comparingInt(i -> -claims.get(i).share())
            .thenComparingLong(i -> -claims.get(i).memory()));
  }

  /** Whether {@link GpuClaim#accepts} can refuse a card. The fast paths skip it where it cannot. */
  static boolean isSelective(GpuClaim claim) {
    return claim.memory() > 0 || !claim.models().isEmpty();
  }

  /** Returns the cards that have room for the claim, each taken alone. */
  public static long candidates(GpuClaim claim, NodeState node) {
    boolean selective = isSelective(claim);
    if (claim.isWhole() && !selective) {
      return node.idleGpuBits();
    }
    long fitting = 0;
    long pool = claim.isWhole() ? node.idleGpuBits() : node.healthyGpuBits();
    pool &= claim.deviceRequest().isPresent() ? pool : ~node.partitionedGpuBits();
    for (long rest = pool; rest != 0; rest &= rest - 1) {
      int index = Long.numberOfTrailingZeros(rest);
      if (node.freeGpuShare(index) >= claim.share()
          && (!selective
              || (node.freeGpuMemory(index) >= claim.memory()
                  && claim.accepts(requireNonNull(node.gpu(index)))))) {
        fitting |= 1L << index;
      }
    }
    return fitting;
  }

  /** Whether all the pod's claims, for devices too, fit within the allowed cards. */
  public static boolean fits(Pod pod, NodeState node, long allowed) {
    return pod.deviceClaims().isEmpty()
        ? fits(pod.gpuClaims(), node, allowed)
        : DeviceFit.fits(pod, node, allowed);
  }

  /** Whether each claim would fit by itself. */
  static boolean eachFits(List<GpuClaim> claims, NodeState node, long allowed) {
    for (int i = 0; i < claims.size(); i++) {
      if (Long.bitCount(candidates(claims.get(i), node) & allowed) < claims.get(i).count()) {
        return false;
      }
    }
    return true;
  }

  /** For claims that stand for no device request. */
  public static boolean fits(List<GpuClaim> claims, NodeState node, long allowed) {
    if (claims.isEmpty()) {
      return true;
    }
    long asked = 0;
    long sharesLeft = 0;
    for (int i = 0; i < claims.size(); i++) {
      long fitting = candidates(claims.get(i), node) & allowed;
      if (Long.bitCount(fitting) < claims.get(i).count()) {
        return false;
      }
      sharesLeft |= fitting;
      asked += (long) claims.get(i).count() * claims.get(i).share();
    }
    if (node.hasStrayGpus() && asked > node.free(Resource.GPU)) {
      return false;
    }
    return claims.size() == 1
        || (freeShares(node, sharesLeft) >= asked && new CardFit(claims, node, allowed).search(0));
  }

  private static long freeShares(NodeState node, long cards) {
    long sum = 0;
    for (long rest = cards; rest != 0; rest &= rest - 1) {
      sum += node.freeGpuShare(Long.numberOfTrailingZeros(rest));
    }
    return sum;
  }

  /** Returns the cards of each of some claims that fit, and stand for no device request. */
  public static List<GpuSet> choose(
      List<GpuClaim> claims, NodeState node, long allowed, GpuChooser chooser) {
    if (claims.isEmpty()) {
      return List.of();
    }
    if (claims.size() == 1) {
      GpuSet candidates = GpuSet.ofBits(candidates(claims.get(0), node) & allowed);
      return List.of(chooser.choose(node, claims.get(0), candidates));
    }
    CardFit fit = new CardFit(claims, node, allowed);
    if (!fit.chooseGreedily(chooser, node)) {
      fit = new CardFit(claims, node, allowed);
      checkState(fit.search(0), "%s do not fit node %s", claims, node.name());
    }
    return Arrays.stream(fit.chosen).mapToObj(GpuSet::ofBits).toList();
  }

  /**
   * Whether an allocation's own cards and devices have room for it on a node that does not yet hold
   * it.
   */
  public static boolean fitsOnItsGpus(Allocation allocation, NodeState node) {
    if (!allocation.devices().isEmpty() && !DeviceFit.fitsOnItsDevices(allocation, node)) {
      return false;
    }
    List<GpuClaim> claims = DeviceFit.statedClaims(allocation.pod());
    if (claims.size() == 1) {
      return Long.bitCount(allocation.gpusByClaim().get(0).bits() & candidates(claims.get(0), node))
          >= claims.get(0).count();
    }
    CardFit fit = new CardFit(claims, node, NodeRanker.ALL_GPUS);
    for (int claim = 0; claim < fit.claims.size(); claim++) {
      long cards = allocation.gpusByClaim().get(claim).bits();
      if (Long.bitCount(cards & fit.room(claim)) < fit.claims.get(claim).count()) {
        return false;
      }
      fit.take(claim, cards, 1);
    }
    return true;
  }

  private boolean chooseGreedily(GpuChooser chooser, NodeState node) {
    for (int claim : order) {
      GpuSet room = GpuSet.ofBits(room(claim));
      if (room.size() < claims.get(claim).count()) {
        return false;
      }
      take(claim, chooser.choose(node, claims.get(claim), room).bits(), 1);
    }
    return true;
  }

  private boolean search(int depth) {
    return depth == order.length
        || pick(depth, room(order[depth]), claims.get(order[depth]).count());
  }

  private boolean pick(int depth, long pool, int needed) {
    if (needed == 0) {
      return search(depth + 1);
    }
    int claim = order[depth];
    long rest = pool;
    while (Long.bitCount(rest) >= needed && steps++ < MAX_STEPS) {
      long card = Long.lowestOneBit(rest);
      take(claim, card, 1);
      if (pick(depth, rest & ~card, needed - 1)) {
        return true;
      }
      take(claim, card, -1);
      rest &= ~alike(Long.numberOfTrailingZeros(card), rest);
    }
    return false;
  }

  /** The cards of the pool that equal this one in all that {@link #room} reads. */
  private long alike(int card, long pool) {
    long same = pool;
    for (long fitting : candidates) {
      same &= (fitting & 1L << card) != 0 ? fitting : ~fitting;
    }
    for (long rest = same; rest != 0; rest &= rest - 1) {
      int other = Long.numberOfTrailingZeros(rest);
      if (share[other] != share[card] || memory[other] != memory[card]) {
        same &= ~(1L << other);
      }
    }
    return same;
  }

  /** The claim's candidates that still have room after the claims taken so far. */
  private long room(int claim) {
    GpuClaim wanted = claims.get(claim);
    long room = candidates[claim];
    for (int other = 0; other < chosen.length; other++) {
      room &= wanted.isWhole() || claims.get(other).isWhole() ? ~chosen[other] : -1;
    }
    for (long rest = room; rest != 0; rest &= rest - 1) {
      int card = Long.numberOfTrailingZeros(rest);
      if (share[card] < wanted.share() || memory[card] < wanted.memory()) {
        room &= ~(1L << card);
      }
    }
    return room;
  }

  private void take(int claim, long cards, int sign) {
    chosen[claim] ^= cards;
    for (long rest = cards; rest != 0; rest &= rest - 1) {
      int card = Long.numberOfTrailingZeros(rest);
      share[card] -= sign * claims.get(claim).share();
      memory[card] -= sign * claims.get(claim).memory();
    }
  }
}
