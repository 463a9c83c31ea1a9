package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.NodeView;
import java.util.List;

/** Pods by domain, with the least and the most at hand. */
final class Counter implements DomainCounts {
  private final DomainRule rule;
  private final boolean everyNodeCounts;
  private final Domains domains;
  private final Topology topology;
  private final IntCounts pods = new IntCounts();

  /** At each index from 1, how many domains have that many pods. */
  private int[] levels = new int[2];

  /** No domain that has pods has fewer. */
  private int floor = 1;

  private int max;
  private int total;

  Counter(DomainRule rule, Topology topology) {
    this.rule = rule;
    this.topology = topology;
    everyNodeCounts = rule.admitsAll();
    domains = topology.acquire(rule.topologyKey());
  }

  /** Counts the query's pods on these nodes. */
  Counter counting(PodQuery query, List<NodeState> nodes) {
    for (NodeState node : nodes) {
      for (int i = 0; i < node.allocationCount(); i++) {
        if (query.counts(node.allocation(i))) {
          add(node, 1);
        }
      }
    }
    return this;
  }

  /** Says that no change will be counted any more. */
  void close() {
    topology.release(rule.topologyKey());
  }

  /** Counts one more pod on this node, or with -1 one fewer. */
  void add(NodeState node, int change) {
    boolean counts = node.known() && (everyNodeCounts || rule.domainOf(node) != null);
    int domain = counts ? domains.of(node) : Domains.NONE;
    if (domain == Domains.NONE) {
      return;
    }
    int before = pods.add(domain, change);
    int after = before + change;
    total += change;
    levels = Ints.ensureCapacity(levels, after + 1, after);
    levels[before]--;
    levels[after]++;
    floor = Math.min(floor, Math.max(1, after));
    max = after > max || (before == max && levels[before] == 0) ? after : max;
  }

  /** Returns the first by name of the emptiest domains, or an empty string. */
  String emptiest() {
    int min = min();
    return topology.eligible(rule).stream()
        .filter(name -> pods.get(domains.named(name)) == min)
        .findFirst()
        .orElse("");
  }

  /** Whether the node has the label, and at most this many pods in its domain. */
  boolean hasAtMost(long limit, NodeView node) {
    int domain = domains.of(node);
    return pods.get(domain) <= limit
        && (domain != Domains.NONE || node.label(rule.topologyKey()) != null);
  }

  @Override
  public int at(NodeView node) {
    requireNonNull(node, "node");
    return total == 0 ? 0 : pods.get(domains.of(node));
  }

  @Override
  public int total() {
    return total;
  }

  @Override
  public int domains() {
    return everyNodeCounts ? domains.size() : topology.eligible(rule).size();
  }

  @Override
  public int min() {
    if (total == 0 || pods.size() < domains()) {
      return 0;
    }
    while (levels[floor] == 0) {
      floor++;
    }
    return floor;
  }

  @Override
  public int max() {
    return max;
  }
}
