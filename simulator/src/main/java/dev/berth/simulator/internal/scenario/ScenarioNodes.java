package dev.berth.simulator.internal.scenario;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.topology.CellConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The nodes of a scenario: those that it states, and those that only its cells name. */
final class ScenarioNodes {
  private final Map<String, Node> byName = new LinkedHashMap<>();

  /** Nodes that the scenario has stated or removed, which the cells therefore do not imply. */
  private final Set<String> settled = new HashSet<>();

  Collection<Node> all() {
    return byName.values();
  }

  Set<String> names() {
    return byName.keySet();
  }

  Optional<Node> get(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  boolean isStated(String name) {
    return byName.containsKey(name) && settled.contains(name);
  }

  void state(Node node) {
    settled.add(node.name());
    byName.put(node.name(), node);
  }

  void change(Node node) {
    byName.put(node.name(), node);
  }

  void remove(String name) {
    settled.add(name);
    byName.remove(name);
  }

  /**
   * Adds or updates the nodes that only the cells name, and returns them. They keep their health.
   */
  List<Node> imply(CellConfig cells) {
    List<Node> implied = new ArrayList<>();
    for (Node node : cells.impliedNodes()) {
      if (!settled.contains(node.name())) {
        implied.add(get(node.name()).map(before -> withHealthOf(before, node)).orElse(node));
      }
    }
    implied.forEach(this::change);
    return implied;
  }

  private static Node withHealthOf(Node before, Node fresh) {
    Node node = fresh.withReady(before.ready()).withCordoned(before.cordoned());
    for (Gpu card : before.gpus()) {
      if (!card.healthy() && fresh.gpus().stream().anyMatch(gpu -> gpu.index() == card.index())) {
        node = node.withGpuHealthy(card.index(), false);
      }
    }
    return node;
  }
}
