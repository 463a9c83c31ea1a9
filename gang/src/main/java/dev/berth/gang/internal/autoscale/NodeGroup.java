package dev.berth.gang.internal.autoscale;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.policy.DispatcherAccess;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The new nodes of one template, each with a name and domains that no present node has. */
final class NodeGroup {
  /** The node at a position in its group. */
  record NewNode(NodeGroup group, int position, Node node) {}

  private final DispatcherAccess.NodeGroupSpec template;
  private final Ledger ledger;
  private final List<NewNode> newNodes = new ArrayList<>();
  private final Map<String, Set<String>> valuesInUse = new HashMap<>();
  private int nextNumber;

  NodeGroup(DispatcherAccess.NodeGroupSpec template, Ledger ledger) {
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

  DispatcherAccess.NodeGroupSpec template() {
    return template;
  }

  String name() {
    return template.node().name();
  }

  /** Adds to a count of nodes, since a domain that is partly taken may have to be passed over. */
  int withSpare(int count) {
    return count + template.newDomains().values().stream().reduce(1, Math::max) - 1;
  }

  Price price(int count) {
    return Price.of(template.node(), count);
  }

  NewNode newNode(int position) {
    while (newNodes.size() <= position) {
      newNodes.add(next());
    }
    return newNodes.get(position);
  }

  private NewNode next() {
    String name;
    do {
      name = name() + "-" + nextNumber++;
    } while (ledger.node(name) != null);
    Node.Builder node = template.node().toBuilder(name);
    template.newDomains().forEach((label, size) -> node.label(label, domain(label, size)));
    return new NewNode(this, newNodes.size(), node.build());
  }

  private String domain(String label, int size) {
    if (newNodes.size() % size != 0) {
      return requireNonNull(newNodes.get(newNodes.size() - 1).node().labels().get(label));
    }
    Set<String> taken = requireNonNull(valuesInUse.get(label));
    int number = newNodes.size() / size;
    while (!taken.add(name() + "-" + number)) {
      number++;
    }
    return name() + "-" + number;
  }

  /** Adds a node that is not on the ledger yet, in the caller's transaction, to measure it. */
  NodeState addSample() {
    int position = 0;
    while (ledger.node(newNode(position).node().name()) != null) {
      position++;
    }
    add(newNode(position));
    return requireNonNull(ledger.node(newNode(position).node().name()));
  }

  /** Adds a node with its daemons, in the caller's transaction. */
  void add(NewNode newNode) {
    String name = newNode.node().name();
    ledger.putNode(newNode.node());
    for (int i = 0; i < template.daemons().size(); i++) {
      Pod daemon =
          template.daemons().get(i).withName(name + "/daemon/" + i).withKind(Pod.Kind.DAEMON);
      ledger.put(new FactApplier(ledger).reported(daemon, name, null, List.of()));
    }
  }
}
