package dev.berth.formats.internal.scenario;

import dev.berth.core.model.Node;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.tree.Documents;
import java.nio.file.Path;
import java.util.List;

/** A policy, the nodes to start with, and steps. Immutable. */
public record Scenario(PolicySpec policy, List<Node> nodes, List<Step> steps) {
  /**
   * Reads a YAML or JSON file.
   *
   * @throws InputException if it cannot be used
   */
  public static Scenario read(Path file, PluginFactories plugins) {
    return new ScenarioReader(plugins).read(Documents.read(file));
  }

  public Scenario withPolicy(PolicySpec other) {
    return new Scenario(other.withinScenarioLimits(), nodes, steps);
  }
}
