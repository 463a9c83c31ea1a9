package dev.berth.scoring;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeView;
import java.util.List;

/** A prepared score that rates, and chooses cards by, the change that a pod makes to a node. */
abstract class ChangeScore implements LocalScore, GpuScore {
  private final long cpu;
  private final long memory;
  private final List<GpuClaim> claims;

  ChangeScore(Pod pod) {
    cpu = pod.requests().get(Resource.CPU);
    memory = pod.requests().get(Resource.MEMORY);
    claims = pod.gpuClaims();
  }

  /** Returns 0 to 100. */
  abstract double rate(Vacancy before, Vacancy after);

  @Override
  public final double score(NodeView node) {
    Vacancy before = Vacancy.of(node);
    return rate(before, before.minus(cpu, memory));
  }

  @Override
  public final double score(NodeView node, GpuClaim claim, GpuSet gpus) {
    return seated(Vacancy.of(node), claim, gpus);
  }

  /** A claim is not told where the pod's others go, so it supposes the tightest cards. */
  private double seated(Vacancy before, GpuClaim claim, GpuSet gpus) {
    Vacancy after = before.minus(cpu, memory).minus(claim, gpus);
    int own = claims.size() == 1 ? 0 : claims.indexOf(claim);
    for (int i = 0; i < claims.size(); i++) {
      after = i == own ? after : after.minusTightest(claims.get(i));
    }
    return rate(before, after);
  }

  /** Adds the best card until there are enough. Ties go to the lowest index. */
  @Override
  public final GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates) {
    if (candidates.size() <= claim.count()) {
      return candidates;
    }
    Vacancy before = Vacancy.of(node);
    long chosen = 0;
    for (int round = 0; round < claim.count(); round++) {
      long options = distinct(before, candidates.bits() & ~chosen);
      chosen |= Long.bitCount(options) == 1 ? options : best(before, claim, chosen, options);
    }
    return GpuSet.ofBits(chosen);
  }

  private long best(Vacancy before, GpuClaim claim, long chosen, long options) {
    long best = 0;
    double bestPoints = -1;
    for (long rest = options; rest != 0; rest &= rest - 1) {
      long card = Long.lowestOneBit(rest);
      double points = seated(before, claim, GpuSet.ofBits(chosen | card));
      if (points > bestPoints) {
        best = card;
        bestPoints = points;
      }
    }
    return best;
  }

  /** Keeps the lowest of each set of cards that are alike. */
  private static long distinct(Vacancy node, long cards) {
    long kept = 0;
    for (long rest = cards; rest != 0; rest &= rest - 1) {
      int index = Long.numberOfTrailingZeros(rest);
      long earlier = kept;
      while (earlier != 0 && !node.alike(index, Long.numberOfTrailingZeros(earlier))) {
        earlier &= earlier - 1;
      }
      kept |= earlier == 0 ? 1L << index : 0;
    }
    return kept;
  }
}
