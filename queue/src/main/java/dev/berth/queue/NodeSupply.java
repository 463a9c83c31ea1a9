package dev.berth.queue;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The copies of one template, each with a name and domains that no present node has. */
final class NodeSupply {
  /** The copy at a position in the supply. */
  record Copy(NodeSupply supply, int position, Node node) {}

  final NodeTemplate template;
  private final Ledger ledger;
  private final List<Copy> copies = new ArrayList<>();
  private final Map<String, Set<String>> valuesInUse = new HashMap<>();
  private int nextNumber;

  NodeSupply(NodeTemplate template, Ledger ledger) {
    this.template = template;
    this.ledger = ledger;
    for (String label : template.newDomains().keySet()) {
      valuesInUse.put(
          label,
          ledger.nodes().stream()
              .filter(NodeState::known)
              .flatMap(node -> Stream.ofNullable(node.label(label)))
              .collect(Collectors.toCollection(HashSet::new)));
    }
  }

  String name() {
    return template.node().name();
  }

  /** The size of its largest new domain, or 1. */
  int domainSize() {
    return template.newDomains().values().stream().max(Comparator.naturalOrder()).orElse(1);
  }

  Copy copy(int position) {
    while (copies.size() <= position) {
      copies.add(next());
    }
    return copies.get(position);
  }

  private Copy next() {
    String name;
    do {
      name = name() + "-" + nextNumber++;
    } while (ledger.node(name) != null);
    Node.Builder node = template.node().toBuilder(name);
    template.newDomains().forEach((label, size) -> node.label(label, domain(label, size)));
    return new Copy(this, copies.size(), node.build());
  }

  private String domain(String label, int size) {
    if (copies.size() % size != 0) {
      return requireNonNull(copies.get(copies.size() - 1).node().labels().get(label));
    }
    Set<String> taken = requireNonNull(valuesInUse.get(label));
    int number = copies.size() / size;
    while (!taken.add(name() + "-" + number)) {
      number++;
    }
    return name() + "-" + number;
  }

  /** Adds a copy with its daemons, in the caller's transaction. */
  void add(Copy copy) {
    String name = copy.node().name();
    ledger.putNode(copy.node());
    for (int i = 0; i < template.daemons().size(); i++) {
      Pod daemon =
          template.daemons().get(i).withName(name + "/daemon/" + i).withKind(Pod.Kind.DAEMON);
      ledger.put(new FactApplier(ledger).reported(daemon, name, null));
    }
  }
}
