package dev.berth.scoring;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.scoring.NodeValueCache.NodeValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A prepared score that rates, and chooses cards by, how far a pod lowers a measure of a node. */
abstract class ChangeScore implements LocalScore, GpuScore {
  /** The best cards among some candidates, and their points. A pod without claims has none. */
  record CardChoice(
      ChangeScore pod, @Nullable GpuClaim claim, long candidates, long cards, double points) {}

  private final long cpu;
  private final long memory;
  private final List<GpuClaim> claims;
  private final NodeValueCache values;

  ChangeScore(Pod pod, NodeValueCache values) {
    this.cpu = pod.requests().get(Resource.CPU);
    this.memory = pod.requests().get(Resource.MEMORY);
    this.claims = pod.gpuClaims();
    this.values = values;
  }

  /** Rates, from 0 to 100, a pod that lowers the measure by this much. */
  abstract double points(double fall, FreeCapacity before);

  @Override
  public final double score(NodeView node) {
    return score(values.of(node), null, 0);
  }

  @Override
  public final double score(NodeView node, GpuClaim claim, GpuSet gpus) {
    return score(values.of(node), claim, gpus.bits());
  }

  private double score(NodeValue node, @Nullable GpuClaim claim, long cards) {
    CardChoice known = known(node, claim);
    if (known == null || known.cards != cards) {
      known = new CardChoice(this, claim, cards, cards, rate(node, claim, cards));
      node.latest = known;
    }
    return known.points;
  }

  @Override
  public final GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates) {
    if (candidates.size() <= claim.count()) {
      return candidates;
    }
    NodeValue value = values.of(node);
    CardChoice known = known(value, claim);
    if (known == null || known.candidates != candidates.bits()) {
      known = chooseCards(value, claim, candidates.bits());
      value.latest = known;
    }
    return GpuSet.ofBits(known.cards);
  }

  @SuppressWarnings("ReferenceEquality")
  private @Nullable CardChoice known(NodeValue node, @Nullable GpuClaim claim) {
    CardChoice latest = node.latest;
    return latest != null && latest.pod == this && latest.claim == claim ? latest : null;
  }

  /** Adds the best card until there are enough. Ties go to the lowest index. */
  private CardChoice chooseCards(NodeValue node, GpuClaim claim, long candidates) {
    long chosen = 0;
    double bestPoints = 0;
    for (int missing = claim.count(); missing > 0; missing--) {
      long options = node.free.distinct(candidates & ~chosen);
      long best = options;
      if (missing == 1 || Long.bitCount(options) > 1) {
        bestPoints = -1;
        for (long rest = options; rest != 0; rest &= rest - 1) {
          double points = rate(node, claim, chosen | Long.lowestOneBit(rest));
          if (points > bestPoints) {
            best = Long.lowestOneBit(rest);
            bestPoints = points;
          }
        }
      }
      chosen |= best;
    }
    return new CardChoice(this, claim, candidates, chosen, bestPoints);
  }

  /** A claim is not told where the pod's others go, so it assumes the tightest cards. */
  private double rate(NodeValue node, @Nullable GpuClaim claim, long cards) {
    FreeCapacity after = node.free.minus(cpu, memory);
    if (claim != null) {
      after = after.minus(claim, cards);
      int own = claims.size() == 1 ? 0 : claims.indexOf(claim);
      for (int i = 0; i < claims.size(); i++) {
        after = i == own ? after : after.minusTightest(claims.get(i));
      }
    }
    return points(node.value - values.measure.applyAsDouble(after), node.free);
  }
}
