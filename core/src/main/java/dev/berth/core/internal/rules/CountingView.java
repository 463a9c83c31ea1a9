package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Spread;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.NodeView;
import java.util.List;

/** What the live view and snapshots share: turning a pod's rules into queries. */
public abstract class CountingView implements ClusterView {
  CountingView() {}

  /** Every node in the order of ties, those not yet known included. */
  abstract List<NodeState> states();

  abstract Counter counter(PodQuery query);

  @Override
  public final List<NodeView> nodes() {
    return states().stream().filter(NodeState::known).map(NodeView.class::cast).toList();
  }

  @Override
  public final List<Placement> placements() {
    return states().stream().flatMap(node -> node.placements().stream()).toList();
  }

  @Override
  public final DomainCounts count(Pod pod, PodAffinity term) {
    requireNonNull(pod, "pod");
    requireNonNull(term, "term");
    return counter(
        new PodQuery.OfTerms(pod.namespace(), List.of(term), DomainRule.of(term.topologyKey())));
  }

  @Override
  public final DomainCounts count(Pod pod, Spread spread) {
    requireNonNull(pod, "pod");
    requireNonNull(spread, "spread");
    return counter(pod, spread);
  }

  final Counter counter(Pod pod, Spread spread) {
    return counter(
        new PodQuery.OfSpread(pod.namespace(), spread.selector(), DomainRule.of(pod, spread)));
  }
}
