package dev.berth.formats.internal.scenario;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.formats.internal.tree.Value;
import dev.berth.queue.NodeTemplate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Reads the nodes of one scenario, and keeps their total within the limits. */
final class NodeReader {
  private static final int MAX_NODES = 50_000;
  private static final int MAX_PARTS = 1_000_000;

  private int nodes;
  private long parts;

  /** Reads a list of entries, in its order. */
  Map<String, Node> byName(Value list) {
    Map<String, Node> byName = new LinkedHashMap<>();
    for (Value entry : list.items()) {
      for (Node node : read(entry)) {
        if (byName.putIfAbsent(node.name(), node) != null) {
          throw entry.get("name").error("duplicate node \"" + node.name() + "\"; use another name");
        }
      }
    }
    return byName;
  }

  /** Returns one node, or {@code count} like ones. */
  List<Node> read(Value entry) {
    entry.only(
        "name",
        "count",
        "allocatable",
        "gpus",
        "devices",
        "counters",
        "labels",
        "taints",
        "cordoned");
    int count = entry.get("count").integerOr(1, 0, MAX_NODES);
    Node node = node(entry);
    nodes += count;
    parts +=
        (long) count
            * (node.gpus().size()
                + node.devices().size()
                + node.counters().size()
                + node.labels().size()
                + node.taints().size()
                + node.allocatable().extendedNames().size());
    checkSize(entry, nodes, parts);
    if (!entry.get("count").present()) {
      return List.of(node);
    }
    return IntStream.range(0, count)
        .mapToObj(i -> node.toBuilder(node.name() + "-" + i).build())
        .toList();
  }

  static void checkSize(Value entry, long nodes, long parts) {
    if (nodes > MAX_NODES || parts > MAX_PARTS) {
      throw entry.error(
          "the cluster is too large; the limits are %s nodes, and %s cards, devices, counters, labels, taints and extended resources in all"
              .formatted(MAX_NODES, MAX_PARTS));
    }
  }

  /** Reads a kind of node that could be added. */
  static NodeTemplate template(Value entry) {
    entry.only(
        "name",
        "allocatable",
        "gpus",
        "devices",
        "counters",
        "labels",
        "taints",
        "maxCount",
        "daemons",
        "newDomains");
    int most = NodeTemplate.MAX_COUNT;
    List<Pod> daemons =
        entry.get("daemons").items().stream()
            .map(daemon -> PodReader.read("daemon", daemon.only(PodReader.KEYS), 0))
            .toList();
    NodeTemplate template =
        NodeTemplate.of(node(entry), entry.get("maxCount").integerOr(most, 0, most))
            .withDaemons(daemons);
    Value domains = entry.get("newDomains");
    for (String label : domains.keys()) {
      template = template.inNewDomains(label, domains.get(label).integer(1, most));
    }
    return template;
  }

  private static Node node(Value entry) {
    Node.Builder node =
        Node.builder(entry.get("name").name())
            .labels(entry.get("labels").textByKey())
            .cordoned(entry.get("cordoned").flagOr(false));
    Value allocatable = entry.get("allocatable");
    if (allocatable.get("gpu").present()) {
      throw allocatable
          .get("gpu")
          .error("cards are listed beside allocatable; write gpus: {count: 8, model: A100}");
    }
    node.allocatable(Amounts.read(allocatable));
    entry.get("gpus").ifPresent(gpus -> addCards(gpus, node));
    DeviceReader.addDevices(entry, node);
    entry.get("taints").items().forEach(taint -> node.taint(RuleReader.taint(taint)));
    return node.build();
  }

  private static void addCards(Value gpus, Node.Builder node) {
    if (gpus.isScalar()) {
      node.gpus(gpus.integer(0, Gpu.MAX_PER_NODE), "");
      return;
    }
    gpus.only("count", "model", "memory", "mig");
    Value memory = gpus.get("memory");
    long bytes = memory.present() ? Amounts.amount(memory, Resource.MEMORY) : 0;
    node.gpus(
        gpus.get("count").integer(0, Gpu.MAX_PER_NODE),
        gpus.get("model").textOr(""),
        Long.toString(bytes));
    if (gpus.get("mig").flagOr(false)) {
      gpus.get("mig").checked(node::mig);
    }
  }
}
