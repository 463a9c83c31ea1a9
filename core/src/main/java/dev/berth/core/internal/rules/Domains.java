package dev.berth.core.internal.rules;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.primitives.Ints;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.plugin.NodeView;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the values that one label has on the known nodes, and remembers each node's by its slot,
 * since reading a label from a node takes several fetches from memory.
 */
final class Domains {
  /** The number of a node without the label, and of a value that no known node has. */
  static final int NONE = 0;

  private final String label;
  private final Map<String, Integer> byValue = new HashMap<>();
  private final Multiset<String> nodeCounts = HashMultiset.create();
  private @Nullable Node[] nodes = {};
  private int[] numbers = {};
  private int lastNumber = NONE;

  Domains(String label, List<NodeState> states) {
    this.label = label;
    states.forEach(this::add);
  }

  int size() {
    return byValue.size();
  }

  /** Answers for any node, such as one that is only proposed. */
  int of(NodeView node) {
    if (node instanceof NodeState state) {
      int slot = state.slot();
      if (slot >= 0 && slot < nodes.length && state.describes(nodes[slot])) {
        return numbers[slot];
      }
    }
    return named(node.label(label));
  }

  int named(@Nullable String value) {
    return byValue.getOrDefault(value, NONE);
  }

  void add(NodeState node) {
    String value = node.label(label);
    if (node.known() && value != null && nodeCounts.add(value, 1) == 0) {
      byValue.put(value, ++lastNumber);
    }
    remember(node);
  }

  void remove(NodeState node) {
    String value = node.label(label);
    if (node.known() && value != null && nodeCounts.remove(value, 1) == 1) {
      byValue.remove(value);
    }
    if (node.known()) {
      nodes[node.slot()] = null;
    }
  }

  void slotsMoved(List<NodeState> states) {
    nodes = new Node[0];
    numbers = new int[0];
    states.forEach(this::remember);
  }

  private void remember(NodeState node) {
    if (node.known()) {
      numbers = Ints.ensureCapacity(numbers, node.slot() + 1, node.slot() / 4);
      nodes = nodes.length < numbers.length ? Arrays.copyOf(nodes, numbers.length) : nodes;
      nodes[node.slot()] = node.node();
      numbers[node.slot()] = named(node.label(label));
    }
  }
}
