package dev.berth.core.internal.rules;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.plugin.HeldAffinity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The affinity terms that placed pods state, with where those pods are. */
final class HeldTerms {
  private record Stated(String namespace, PodAffinity term) {}

  private record Held(String namespace, HeldAffinity affinity) {}

  private final Map<Stated, Counter> holders = new HashMap<>();
  private final SelectorIndex<Held> index = new SelectorIndex<>();
  private final Topology topology;
  private int requiredAnti;
  private long requiredAntiSeen;

  HeldTerms(Topology topology) {
    this.topology = topology;
  }

  boolean anyRequiredAnti() {
    return requiredAnti > 0;
  }

  long requiredAntiSeen() {
    return requiredAntiSeen;
  }

  boolean isEmpty() {
    return holders.isEmpty();
  }

  void add(Pod pod, NodeState node, int change) {
    List<PodAffinity> terms = pod.podAffinities();
    for (int i = 0; i < terms.size(); i++) {
      PodAffinity term = terms.get(i);
      Stated stated = new Stated(pod.namespace(), term);
      Counter counter = holders.get(stated);
      if (counter == null && change < 0) {
        // Its node is in no domain of this term, so it was never counted.
        continue;
      }
      if (counter == null) {
        counter = new Counter(DomainRule.of(term.topologyKey()), topology);
        holders.put(stated, counter);
        requiredAnti += term.required() && term.anti() ? 1 : 0;
        requiredAntiSeen += term.required() && term.anti() ? 1 : 0;
        index.add(term.selector(), new Held(pod.namespace(), new HeldAffinity(term, counter)));
      }
      counter.add(node, change);
      if (counter.total() == 0) {
        holders.remove(stated);
        requiredAnti -= term.required() && term.anti() ? 1 : 0;
        index.remove(term.selector(), new Held(pod.namespace(), new HeldAffinity(term, counter)));
        counter.close();
      }
    }
  }

  List<HeldAffinity> selecting(Pod pod) {
    if (holders.isEmpty()) {
      return List.of();
    }
    List<HeldAffinity> found = new ArrayList<>(2);
    index.forEachCandidate(
        pod.labels(),
        held -> {
          if (held.affinity().term().selects(held.namespace(), pod)) {
            found.add(held.affinity());
          }
        });
    return found;
  }
}
