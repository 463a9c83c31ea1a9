package dev.berth.kubernetes.internal.volume;

import dev.berth.core.model.Node;
import dev.berth.core.model.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** The nodes that changes to storage have touched since they were last taken. */
final class OutdatedNodes {
  /** Past this many, testing each costs more than working out every node again. */
  private static final int MAX_TERMS = 64;

  private final Set<String> names = new TreeSet<>();
  private final List<Selector> terms = new ArrayList<>();
  private boolean all;

  void add(String name) {
    names.add(name);
  }

  void add(List<Selector> reach) {
    all |= terms.size() + reach.size() > MAX_TERMS;
    if (!all) {
      terms.addAll(reach);
    }
  }

  void addAll() {
    all = true;
  }

  List<Node> take(Map<String, Node> nodes) {
    if (!all && terms.isEmpty() && names.isEmpty()) {
      return List.of();
    }
    List<Node> outdated =
        all || !terms.isEmpty()
            ? nodes.values().stream()
                .filter(node -> all || names.contains(node.name()) || ByReach.reaches(terms, node))
                .toList()
            : names.stream().map(nodes::get).filter(Objects::nonNull).toList();
    names.clear();
    terms.clear();
    all = false;
    return outdated;
  }
}
