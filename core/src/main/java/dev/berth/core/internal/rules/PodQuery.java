package dev.berth.core.internal.rules;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import java.util.List;

/** Which pods to count, and over which domains. Equal queries share one counter. */
sealed interface PodQuery {
  DomainRule rule();

  /** A selector that every counted pod matches, to index the query by. */
  Selector selector();

  boolean counts(Allocation allocation);

  /** Pods that all the terms select, as Kubernetes reads a pod's required affinity. */
  record OfTerms(String namespace, List<PodAffinity> terms, DomainRule rule) implements PodQuery {
    @Override
    public Selector selector() {
      return terms.get(0).selector();
    }

    @Override
    public boolean counts(Allocation allocation) {
      return selects(allocation.pod());
    }

    boolean selects(Pod pod) {
      for (PodAffinity term : terms) {
        if (!term.selects(namespace, pod)) {
          return false;
        }
      }
      return true;
    }
  }

  /** As in Kubernetes, a selector without conditions counts no pods here. */
  record OfSpread(String namespace, Selector selector, DomainRule rule) implements PodQuery {
    @Override
    public boolean counts(Allocation allocation) {
      return allocation.state() != Placement.State.TERMINATING
          && allocation.pod().namespace().equals(namespace)
          && !selector.conditions().isEmpty()
          && selector.matches(allocation.pod().labels());
    }
  }
}
