package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.HeldAffinity;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;
import java.util.ArrayList;
import java.util.List;

/** Preferred pod affinity and anti-affinity: the pod's own terms, and those that select it. */
final class PodAffinityScore implements Score {
  @Override
  public String name() {
    return "podAffinity";
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    List<HeldAffinity> held = cluster.affinitiesSelecting(pod);
    if (held.isEmpty() && pod.podAffinities().isEmpty()) {
      return NodeScore.skip();
    }
    List<Term> terms = new ArrayList<>();
    for (PodAffinity term : pod.podAffinities()) {
      if (!term.required()) {
        terms.add(Term.of(term, cluster.count(pod, term)));
      }
    }
    for (HeldAffinity other : held) {
      if (!other.term().required()) {
        terms.add(Term.of(other.term(), other.holders()));
      }
    }
    terms.removeIf(term -> term.range() == 0);
    return terms.isEmpty() ? NodeScore.skip() : sumOf(terms.toArray(new Term[0]));
  }

  /** Sums integers, so that the order of the terms cannot matter. */
  private static NodeScore sumOf(Term[] terms) {
    long sumOfRanges = 0;
    for (Term term : terms) {
      sumOfRanges += term.range();
    }
    double range = (double) sumOfRanges;
    return node -> {
      long merit = 0;
      for (Term term : terms) {
        merit += term.merit(node);
      }
      return 100 * ((double) merit / range);
    };
  }

  private record Term(DomainCounts counts, long weight, boolean anti, int fewest, int most) {
    static Term of(PodAffinity term, DomainCounts counts) {
      // A node without the label is near no pod, and no further from them than the emptiest domain.
      int fewest = term.anti() ? counts.min() : 0;
      return new Term(counts, term.weight(), term.anti(), fewest, counts.max());
    }

    long range() {
      return weight * (most - fewest);
    }

    long merit(NodeView node) {
      int pods = counts.at(node);
      return weight * (anti ? most - Math.max(fewest, pods) : pods);
    }
  }
}
