package dev.berth.scoring;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.scoring.Appraisals.Appraisal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A prepared score that rates, and chooses cards by, how far a pod lowers a measure of a node. */
abstract class ChangeScore implements LocalScore, GpuScore {
  /** The best cards among some candidates, and their points. A pod without claims has none. */
  record Seating(
      ChangeScore pod, @Nullable GpuClaim claim, long candidates, long cards, double points) {}

  private final long cpu;
  private final long memory;
  private final List<GpuClaim> claims;
  private final Appraisals appraisals;

  ChangeScore(Pod pod, Appraisals appraisals) {
    this.cpu = pod.requests().get(Resource.CPU);
    this.memory = pod.requests().get(Resource.MEMORY);
    this.claims = pod.gpuClaims();
    this.appraisals = appraisals;
  }

  /** Rates, from 0 to 100, a pod that lowers the measure by this much. */
  abstract double points(double fall, Vacancy before);

  @Override
  public final double score(NodeView node) {
    return score(appraisals.of(node), null, 0);
  }

  @Override
  public final double score(NodeView node, GpuClaim claim, GpuSet gpus) {
    return score(appraisals.of(node), claim, gpus.bits());
  }

  private double score(Appraisal node, @Nullable GpuClaim claim, long cards) {
    Seating known = known(node, claim);
    if (known == null || known.cards != cards) {
      known = new Seating(this, claim, cards, cards, rate(node, claim, cards));
      node.latest = known;
    }
    return known.points;
  }

  @Override
  public final GpuSet choose(NodeView node, GpuClaim claim, GpuSet candidates) {
    if (candidates.size() <= claim.count()) {
      return candidates;
    }
    Appraisal appraisal = appraisals.of(node);
    Seating known = known(appraisal, claim);
    if (known == null || known.candidates != candidates.bits()) {
      known = seat(appraisal, claim, candidates.bits());
      appraisal.latest = known;
    }
    return GpuSet.ofBits(known.cards);
  }

  @SuppressWarnings("ReferenceEquality")
  private @Nullable Seating known(Appraisal node, @Nullable GpuClaim claim) {
    Seating latest = node.latest;
    return latest != null && latest.pod == this && latest.claim == claim ? latest : null;
  }

  /** Adds the best card until there are enough. Ties go to the lowest index. */
  private Seating seat(Appraisal node, GpuClaim claim, long candidates) {
    long chosen = 0;
    double bestPoints = 0;
    for (int missing = claim.count(); missing > 0; missing--) {
      long options = node.vacancy.distinct(candidates & ~chosen);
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
    return new Seating(this, claim, candidates, chosen, bestPoints);
  }

  /** A claim is not told where the pod's others go, so it supposes the tightest cards. */
  private double rate(Appraisal node, @Nullable GpuClaim claim, long cards) {
    Vacancy after = node.vacancy.minus(cpu, memory);
    if (claim != null) {
      after = after.minus(claim, cards);
      int own = claims.size() == 1 ? 0 : claims.indexOf(claim);
      for (int i = 0; i < claims.size(); i++) {
        after = i == own ? after : after.minusTightest(claims.get(i));
      }
    }
    return points(node.value - appraisals.measure.applyAsDouble(after), node.vacancy);
  }
}
