package dev.berth.testkit.internal.contract;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Reads;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Asks a prepared score about one node, and checks its range, its bounds and its cards. */
record ScoreCheck(NodeScore score, Pod pod, NodeView node, ClusterView cluster, Recorder recorder) {
  private static final double STEPS = 10_000_000;

  String answer(NodeProbe probe) {
    if (!(score instanceof GpuScore cards) || pod.gpuClaims().isEmpty()) {
      return "scores " + bounded(checked(ask(score::score)));
    }
    StringJoiner answer = new StringJoiner(", ");
    // Another score may choose the cards, so this one must rate cards that it did not choose.
    Set<List<GpuSet>> assignments = new LinkedHashSet<>(List.of(probe.gpusByClaim()));
    for (int i = 0; i < pod.gpuClaims().size(); i++) {
      GpuClaim claim = pod.gpuClaims().get(i);
      GpuSet offered = probe.candidates().get(i);
      List<GpuSet> choices = new ArrayList<>(List.of(choice(cards, claim, offered)));
      if (offered.size() > claim.count()) {
        // Ask again without its first choice, which a cell or another claim may withhold.
        long best = Long.lowestOneBit(choices.get(0).bits());
        choices.add(choice(cards, claim, GpuSet.ofBits(offered.bits() & ~best)));
      }
      answer.add(
          "chooses "
              + choices.stream().map(GpuSet::toString).collect(Collectors.joining(" or else ")));
      if (pod.gpuClaims().size() == 1) {
        choices.forEach(choice -> assignments.add(List.of(choice)));
      }
    }
    for (List<GpuSet> gpus : assignments) {
      double sum = 0;
      for (int i = 0; i < gpus.size(); i++) {
        GpuClaim claim = pod.gpuClaims().get(i);
        GpuSet given = gpus.get(i);
        sum += checked(ask(view -> cards.score(view, claim, given)));
      }
      answer.add(
          "scores "
              + bounded(sum / gpus.size())
              + " for "
              + (gpus.size() == 1 ? gpus.get(0) : gpus));
    }
    return answer.toString();
  }

  private <T> T ask(Function<NodeView, T> question) {
    return recorder.ask(node, score.reads(), question);
  }

  private GpuSet choice(GpuScore cards, GpuClaim claim, GpuSet offered) {
    GpuSet chosen = ask(view -> cards.choose(view, claim, offered));
    if (chosen.size() != claim.count() || (chosen.bits() & ~offered.bits()) != 0) {
      throw violation(
          ContractViolation.Rule.CHOICE,
          "chooses %s, when asked for %d of %s".formatted(chosen, claim.count(), offered));
    }
    return chosen;
  }

  private double checked(double points) {
    if (!(points >= 0 && points <= 100)) {
      throw violation(ContractViolation.Rule.RANGE, "scores " + points);
    }
    double max = score.max();
    if (!(max >= points && max <= 100)) {
      throw violation(ContractViolation.Rule.MAX, "scores " + points + ", and max() is " + max);
    }
    return points;
  }

  /** Returns the points as the search rounds them. Only cached scores are asked about ranges. */
  private double bounded(double points) {
    if (score.reads() != Reads.ANYTHING) {
      for (NodeRange range : LikeNodes.around(node, cluster)) {
        double max = score.max(range);
        if (!(max >= 0 && max >= points - 1 / STEPS)) {
          throw violation(
              ContractViolation.Rule.RANGE_MAX,
              "scores %s, and the max for %s is %s".formatted(points, range, max));
        }
      }
    }
    return Math.round(points * STEPS) / STEPS;
  }

  private ContractViolation violation(ContractViolation.Rule rule, String what) {
    return new ContractViolation(
        rule, "For %s on %s it %s".formatted(Traits.describe(pod), node.name(), what));
  }
}
