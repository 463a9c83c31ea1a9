package dev.berth.formats.internal.scenario;

import dev.berth.core.model.Node;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.tree.Documents;
import dev.berth.formats.internal.tree.Value;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Chain;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads only the hardware of a scenario, a policy or a cell configuration. */
public final class ClusterReader {
  private ClusterReader() {}

  /** Returns the stated nodes, and then those that only the cells name. */
  public static List<Node> read(Path file) {
    Value document = Documents.read(file);
    Versions.check(document);
    Map<String, Node> nodes = new NodeReader().byName(document.get("nodes"));
    nodesOf(cells(document)).forEach(node -> nodes.putIfAbsent(node.name(), node));
    if (nodes.isEmpty()) {
      throw new InputException(
          file.toString(), 0, "", "there are no nodes; list them under nodes, or name cells");
    }
    return List.copyOf(nodes.values());
  }

  /** Returns the nodes of some cells, labelled so that a policy without cells sees the racks. */
  public static List<Node> nodesOf(CellConfig cells) {
    Map<String, Map<String, String>> labels = new HashMap<>();
    for (Chain chain : cells.chains()) {
      for (int level = chain.nodeLevel() + 1; level < chain.types().size(); level++) {
        String type = chain.types().get(level);
        int nodesInCell = chain.sizes().get(level) / chain.sizes().get(chain.nodeLevel());
        for (int i = 0; i < chain.nodes().size(); i++) {
          String cell = type + " of " + chain.nodes().get(i - i % nodesInCell);
          Map<String, String> own =
              labels.computeIfAbsent(chain.nodes().get(i), node -> new LinkedHashMap<>());
          own.putIfAbsent(type, cell);
          own.putIfAbsent("rack", cell);
        }
      }
    }
    return cells.impliedNodes().stream()
        .map(node -> node.toBuilder().labels(labels.getOrDefault(node.name(), Map.of())).build())
        .toList();
  }

  private static CellConfig cells(Value document) {
    Value policy = document.get("policy").present() ? document.get("policy") : document;
    Value cells = policy.get("cells").present() ? policy.get("cells") : policy;
    Value root = cells.isScalar() ? Documents.read(cells.siblingFile()) : cells;
    return root.keys().contains("physicalCluster") && !root.keys().contains("fromNodes")
        ? CellReader.read(root)
        : CellConfig.none();
  }
}
