package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Taint;
import dev.berth.core.plugin.HeldAffinity;
import dev.berth.core.plugin.NodeView;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** The cluster at one moment. It counts pods afresh on each call, and so shares no cache. */
public final class Snapshot extends CountingView {
  private final List<NodeState> states;
  private final Supplier<Map<String, NodeView>> nodesByName;
  private final Supplier<Map<String, Placement>> placementsByPod;

  public Snapshot(Ledger ledger) {
    states = ledger.nodes();
    nodesByName = Suppliers.memoize(() -> Maps.uniqueIndex(nodes(), NodeView::name));
    placementsByPod = Suppliers.memoize(() -> Maps.uniqueIndex(placements(), p -> p.pod().name()));
  }

  @Override
  List<NodeState> states() {
    return states;
  }

  @Override
  public Optional<NodeView> node(String name) {
    requireNonNull(name, "name");
    return Optional.ofNullable(nodesByName.get().get(name));
  }

  @Override
  public Optional<Placement> placement(String pod) {
    requireNonNull(pod, "pod");
    return Optional.ofNullable(placementsByPod.get().get(pod));
  }

  @Override
  public Set<Taint> softTaints() {
    return states.stream()
        .flatMap(state -> NodeRules.softTaints(state.node()))
        .collect(ImmutableSet.toImmutableSet());
  }

  @Override
  Counter counter(PodQuery query) {
    return new Counter(query.rule(), new Topology(this::states)).counting(query, states);
  }

  @Override
  public List<HeldAffinity> affinitiesSelecting(Pod pod) {
    requireNonNull(pod, "pod");
    HeldTerms terms = new HeldTerms(new Topology(this::states));
    for (NodeState node : states) {
      node.allocations().forEach(allocation -> terms.add(allocation.pod(), node, 1));
    }
    return terms.selecting(pod);
  }
}
