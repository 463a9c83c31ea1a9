package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.NodeView;
import java.util.List;
import java.util.SortedSet;
import java.util.function.Function;

/** Pods by domain, with the least and the most at hand. */
final class Counter implements DomainCounts {
  private final DomainRule rule;
  private final Function<DomainRule, SortedSet<String>> eligible;
  private final Multiset<String> pods = HashMultiset.create();

  /** The count of each domain that has pods. */
  private final TreeMultiset<Integer> levels = TreeMultiset.create();

  Counter(DomainRule rule, Function<DomainRule, SortedSet<String>> eligible) {
    this.rule = rule;
    this.eligible = eligible;
  }

  static Counter counting(
      PodQuery query, List<NodeState> nodes, Function<DomainRule, SortedSet<String>> eligible) {
    Counter counter = new Counter(query.rule(), eligible);
    for (NodeState node : nodes) {
      for (int i = 0; i < node.holdingCount(); i++) {
        if (query.counts(node.holding(i))) {
          counter.add(node, 1);
        }
      }
    }
    return counter;
  }

  /** Counts one more pod on this node, or with -1 one fewer. */
  void add(NodeState node, int change) {
    String domain = rule.domainOf(node);
    if (domain == null) {
      return;
    }
    int before = change > 0 ? pods.add(domain, 1) : pods.remove(domain, 1);
    if (before + change > 0) {
      levels.add(before + change);
    }
    if (before > 0) {
      levels.remove(before);
    }
  }

  /** Returns the first by name of the emptiest domains, or an empty string. */
  String emptiest() {
    int min = min();
    return eligible.apply(rule).stream().filter(d -> pods.count(d) == min).findFirst().orElse("");
  }

  @Override
  public int at(NodeView node) {
    return pods.count(node.label(rule.topologyKey()));
  }

  @Override
  public int total() {
    return pods.size();
  }

  @Override
  public int domains() {
    return eligible.apply(rule).size();
  }

  @Override
  public int min() {
    return pods.isEmpty() || pods.elementSet().size() < domains()
        ? 0
        : requireNonNull(levels.elementSet().first());
  }

  @Override
  public int max() {
    return pods.isEmpty() ? 0 : requireNonNull(levels.elementSet().last());
  }
}
