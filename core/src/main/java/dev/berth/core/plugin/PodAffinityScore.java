package dev.berth.core.plugin;

import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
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
    List<DomainTerm> terms = new ArrayList<>();
    for (PodAffinity term : pod.podAffinities()) {
      if (!term.required()) {
        terms.add(termOf(term, cluster.count(pod, term)));
      }
    }
    for (HeldAffinity other : held) {
      if (!other.term().required()) {
        terms.add(termOf(other.term(), other.holders()));
      }
    }
    terms.removeIf(term -> term.most() == term.fewest());
    return terms.isEmpty() ? NodeScore.skip() : DomainTerm.sumOf(terms);
  }

  private static DomainTerm termOf(PodAffinity term, DomainCounts counts) {
    // A node without the label is near no pod, and no further from them than the emptiest domain.
    int fewest = term.anti() ? counts.min() : 0;
    return new DomainTerm(counts, term.weight(), term.anti(), fewest, counts.max(), null);
  }
}
