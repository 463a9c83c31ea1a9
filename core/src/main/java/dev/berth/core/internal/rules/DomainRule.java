package dev.berth.core.internal.rules;

import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Toleration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Which nodes count, and for which domain.
 *
 * @param otherKeys labels that a node must have as well
 * @param tolerations null where taints do not matter
 */
record DomainRule(
    String topologyKey,
    List<String> otherKeys,
    Map<String, String> nodeSelector,
    List<Selector> nodeAffinity,
    @Nullable List<Toleration> tolerations) {

  static DomainRule of(String topologyKey) {
    return new DomainRule(topologyKey, List.of(), Map.of(), List.of(), null);
  }

  static DomainRule of(Pod pod, Spread spread) {
    List<String> otherKeys = new ArrayList<>();
    for (Spread other : pod.spreads()) {
      if (other.required() == spread.required()
          && !other.topologyKey().equals(spread.topologyKey())) {
        otherKeys.add(other.topologyKey());
      }
    }
    return new DomainRule(
        spread.topologyKey(),
        otherKeys,
        spread.honorNodeAffinity() ? pod.nodeSelector() : Map.of(),
        spread.honorNodeAffinity() ? pod.nodeAffinity() : List.of(),
        spread.honorTaints() ? pod.tolerations() : null);
  }

  boolean admitsAll() {
    return otherKeys.isEmpty()
        && nodeSelector.isEmpty()
        && nodeAffinity.isEmpty()
        && tolerations == null;
  }

  /** Returns the node's domain, or null if it does not count. */
  @Nullable String domainOf(NodeState state) {
    Node node = state.node();
    boolean counts =
        state.known()
            && (otherKeys.isEmpty() || node.labels().keySet().containsAll(otherKeys))
            && NodeRules.matches(nodeSelector, nodeAffinity, node)
            && (tolerations == null || NodeRules.isOpenTo(tolerations, state.type()));
    return counts ? state.label(topologyKey) : null;
  }

  SortedSet<String> domainsAmong(List<NodeState> nodes) {
    SortedSet<String> domains = new TreeSet<>();
    for (NodeState node : nodes) {
      String domain = domainOf(node);
      if (domain != null) {
        domains.add(domain);
      }
    }
    return domains;
  }
}
