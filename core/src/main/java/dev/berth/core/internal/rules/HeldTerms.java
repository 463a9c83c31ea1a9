package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.plugin.HeldAffinity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.function.Function;

/** The affinity terms that placed pods state, with where those pods are. */
final class HeldTerms {
  private record Stated(String namespace, PodAffinity term) {}

  private final Map<Stated, Counter> holders = new HashMap<>();
  private final SelectorIndex<Stated> index = new SelectorIndex<>();
  private final Function<DomainRule, SortedSet<String>> eligible;

  HeldTerms(Function<DomainRule, SortedSet<String>> eligible) {
    this.eligible = eligible;
  }

  void add(Pod pod, NodeState node, int change) {
    List<PodAffinity> terms = pod.podAffinities();
    for (int i = 0; i < terms.size(); i++) {
      PodAffinity term = terms.get(i);
      Stated stated = new Stated(pod.namespace(), term);
      Counter counter = holders.get(stated);
      if (counter == null) {
        counter = new Counter(DomainRule.of(term.topologyKey()), eligible);
        holders.put(stated, counter);
        index.add(term.selector(), stated);
      }
      counter.add(node, change);
      if (counter.total() == 0) {
        holders.remove(stated);
        index.remove(term.selector(), stated);
      }
    }
  }

  List<HeldAffinity> selecting(Pod pod) {
    if (holders.isEmpty()) {
      return List.of();
    }
    List<HeldAffinity> found = new ArrayList<>();
    index.forEachCandidate(
        pod.labels(),
        stated -> {
          if (stated.term().selects(stated.namespace(), pod)) {
            found.add(new HeldAffinity(stated.term(), requireNonNull(holders.get(stated))));
          }
        });
    return found;
  }
}
