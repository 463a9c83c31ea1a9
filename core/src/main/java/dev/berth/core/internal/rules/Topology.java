package dev.berth.core.internal.rules;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.NodeState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.function.Supplier;

/** The domains of the labels that some {@link Counter} uses. */
final class Topology {
  private static final int MAX_DOMAIN_RULES = 256;

  /** Labels are kept without a user up to this many, since the next pod is likely to ask again. */
  private static final int IDLE_LABELS = 16;

  private final Supplier<List<NodeState>> nodes;
  private final Map<String, Domains> byLabel = new HashMap<>();
  private final Multiset<String> users = HashMultiset.create();
  private final Map<DomainRule, SortedSet<String>> eligible = new HashMap<>();

  Topology(Supplier<List<NodeState>> nodes) {
    this.nodes = nodes;
  }

  Domains acquire(String label) {
    users.add(label);
    if (byLabel.size() > users.elementSet().size() + IDLE_LABELS) {
      byLabel.keySet().retainAll(users.elementSet());
    }
    return byLabel.computeIfAbsent(label, unused -> new Domains(label, nodes.get()));
  }

  void release(String label) {
    users.remove(label);
  }

  /** Returns the names of the domains in which some node counts. */
  SortedSet<String> eligible(DomainRule rule) {
    if (eligible.size() > MAX_DOMAIN_RULES) {
      eligible.clear();
    }
    return eligible.computeIfAbsent(rule, unused -> rule.domainsAmong(nodes.get()));
  }

  /** No pod of the node may be counted during the call, since its domain may get a new number. */
  void nodeChanged(NodeState before, NodeState after) {
    eligible
        .keySet()
        .removeIf(rule -> !Objects.equals(rule.domainOf(before), rule.domainOf(after)));
    for (Domains domains : byLabel.values()) {
      domains.remove(before);
      domains.add(after);
    }
  }

  void slotsMoved() {
    byLabel.values().forEach(domains -> domains.slotsMoved(nodes.get()));
  }
}
