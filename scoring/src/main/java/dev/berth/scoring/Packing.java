package dev.berth.scoring;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.GpuChooser;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;
import java.util.List;

/** The default profile's one score over resources, so that a plain pod pays for no second one. */
final class Packing implements Score {
  /** The part of a cardless pod's score that spreads it over otherwise equal nodes. */
  private static final double SPREADING = 0.02;

  /** At this many cards left on a node, their cost is half of its limit. */
  private static final double TYPICAL_NODE = 8;

  @Override
  public String name() {
    return "packing";
  }

  @Override
  public boolean ratesFill() {
    return true;
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    long cpu = pod.requests().get(Resource.CPU);
    long memory = pod.requests().get(Resource.MEMORY);
    if (pod.gpuClaims().isEmpty()) {
      return new WithoutCards(cpu, memory, AssumedRequests.of(pod));
    }
    long gpu = pod.requests().get(Resource.GPU);
    return !pod.deviceClaims().isEmpty()
            && pod.gpuClaims().stream()
                .anyMatch(claim -> claim.deviceRequest().isPresent() && !claim.isWhole())
        ? new WithParts(new WithCards(cpu, memory, gpu, List.of()))
        : new WithCards(cpu, memory, gpu, pod.gpuClaims());
  }

  /**
   * A card's free share does not tell whether a MIG instance fits it, so this rates the cards that
   * the pod would really get. A gap that is left there is hard to fill, and outweighs the node.
   */
  private static final class WithParts implements LocalScore, GpuScore {
    private static final double CARD_OVER_NODE = 16;

    private final WithCards ofNode;

    WithParts(WithCards ofNode) {
      this.ofNode = ofNode;
    }

    @Override
    public double score(NodeView node, GpuClaim claim, GpuSet gpus) {
      double cost = ofNode.cost(node);
      for (int card = gpus.first(); card >= 0 && !claim.isWhole(); card = gpus.next(card)) {
        cost += CARD_OVER_NODE * node.freeGpuShare(card) / Gpu.WHOLE;
      }
      return 100 / (1 + cost);
    }

    @Override
    public double max(NodeRange nodes) {
      return ofNode.max(nodes);
    }

    @Override
    public GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates) {
      return GpuChooser.tightest().choose(node, claim, candidates);
    }
  }

  private record WithoutCards(long cpu, long memory, AssumedRequests key) implements LocalScore {
    @Override
    public double score(NodeView node) {
      return (1 - SPREADING) * IdleGpuAvoidance.points(node, cpu, memory)
          + 100 * SPREADING * FreeFraction.meanAssumed(node, key);
    }

    @Override
    public double max(NodeRange nodes) {
      return (1 - SPREADING) * IdleGpuAvoidance.maxPoints(nodes, cpu, memory)
          + 100 * SPREADING * FreeFraction.maxMeanAssumed(nodes, key);
    }
  }

  /** Assumes the default choice of cards. As a {@code GpuScore} it would choose on every node. */
  private static final class WithCards implements LocalScore {
    private final long cpu;
    private final long memory;
    private final long gpu;
    private final GpuClaim[] claims;

    WithCards(long cpu, long memory, long gpu, List<GpuClaim> claims) {
      this.cpu = cpu;
      this.memory = memory;
      this.gpu = gpu;
      this.claims = claims.toArray(new GpuClaim[0]);
    }

    @Override
    public double score(NodeView node) {
      double cost = cost(node);
      for (GpuClaim claim : claims) {
        cost += claim.isWhole() ? 0 : sharingCost(node, claim);
      }
      return 100 / (1 + cost);
    }

    @Override
    public double max(NodeRange nodes) {
      double cost =
          cost(
              nodes.healthyGpus(),
              nodes.idleGpus(),
              nodes.freeGpu(),
              FreeFraction.minScarcest(nodes),
              FreeFraction.maxScarcest(nodes, cpu, memory));
      for (GpuClaim claim : claims) {
        int inUse = nodes.healthyGpus() - nodes.idleGpus();
        cost += claim.isWhole() ? 0 : 2.0 * Math.max(0, claim.count() - inUse);
      }
      return 100 / (1 + cost);
    }

    private double cost(NodeView node) {
      return cost(
          node.healthyGpus().size(),
          node.idleGpus().size(),
          node.free(Resource.GPU),
          FreeFraction.scarcest(node, 0, 0),
          FreeFraction.scarcest(node, cpu, memory));
    }

    /** It rises with the room before the pod, and falls with the room after it. */
    private double cost(int cards, int idle, long freeShares, double roomBefore, double roomAfter) {
      double free = (double) freeShares / Gpu.WHOLE;
      double left = (double) Math.max(0, freeShares - gpu) / Gpu.WHOLE;
      double cost = (idle == cards ? 3 : 1) * left / (left + TYPICAL_NODE);
      double strandedAfter = stranded(left, cards * roomAfter);
      return strandedAfter > 0
          ? cost + Math.max(0, strandedAfter - stranded(free, cards * roomBefore))
          : cost;
    }

    /** Free cards that lack their part of the cpu or memory. A slight lack counts for little. */
    private static double stranded(double free, double supplied) {
      double lacking = free - supplied;
      return lacking > 0 ? lacking * lacking / free : 0;
    }

    /** Two for each idle card that the claim starts to use, else what it leaves on the fullest. */
    private static double sharingCost(NodeView node, GpuClaim claim) {
      int share = claim.share();
      boolean selective = claim.memory() > 0 || !claim.models().isEmpty();
      int usable = 0;
      int tightest = Gpu.WHOLE;
      long inUse = node.healthyGpus().bits() & ~node.idleGpus().bits();
      for (; inUse != 0; inUse &= inUse - 1) {
        int index = Long.numberOfTrailingZeros(inUse);
        int spare = node.freeGpuShare(index) - share;
        if (spare >= 0 && (!selective || suits(node, index, claim))) {
          usable++;
          tightest = Math.min(tightest, spare);
        }
      }
      return usable < claim.count()
          ? 2.0 * (claim.count() - usable)
          : (double) tightest / Gpu.WHOLE;
    }

    private static boolean suits(NodeView node, int index, GpuClaim claim) {
      Gpu card = node.gpu(index);
      return card != null && claim.accepts(card) && claim.memory() <= node.freeGpuMemory(index);
    }
  }
}
