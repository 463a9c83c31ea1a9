package dev.berth.testkit.internal.contract;

import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Prepared;
import java.lang.reflect.Proxy;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Which answers the cases got from a plugin, so that a test that tried nothing does not pass. */
final class Coverage {
  private static final String GIVE =
      "Give it what it looks for, with withPodLabel, withNodeLabel, withPods or withNodes.";

  private final Set<String> answers = new HashSet<>();
  private final Set<String> labelsSought = new TreeSet<>();
  private final Set<String> labelsFound = new HashSet<>();
  private boolean anyFit;
  private boolean choosesCards;
  private boolean choseCards;

  void add(Plugin plugin, Pod pod, ClusterView cluster, PluginAnswers given) {
    cluster.nodes().forEach(node -> labelsFound.addAll(node.node().labels().keySet()));
    anyFit |= !given.byNode().isEmpty();
    if (!given.applies() || given.byNode().isEmpty()) {
      return;
    }
    answers.addAll(given.byNode().values());
    try {
      Prepared prepared = PluginAnswers.prepare(plugin, pod, cluster);
      choosesCards |= prepared instanceof GpuScore;
      choseCards |= prepared instanceof GpuScore && !pod.gpuClaims().isEmpty();
      for (String name : given.byNode().keySet()) {
        NodeView node = watched(cluster.node(name).orElseThrow());
        if (plugin instanceof Filter) {
          ((NodeFilter) prepared).allows(node);
        } else if (prepared instanceof GpuScore cards && !pod.gpuClaims().isEmpty()) {
          // The cards do not matter here.
          cards.score(
              node,
              pod.gpuClaims().get(0),
              node.healthyGpus().lowest(pod.gpuClaims().get(0).count()));
        } else {
          ((NodeScore) prepared).score(node);
        }
      }
    } catch (RuntimeException e) {
      // The search never passes a proxy for a node, so failing on one breaks no rule.
    }
  }

  private NodeView watched(NodeView node) {
    return (NodeView)
        Proxy.newProxyInstance(
            NodeView.class.getClassLoader(),
            new Class<?>[] {NodeView.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("label")) {
                labelsSought.add(String.valueOf(arguments[0]));
              }
              return method.invoke(node, arguments);
            });
  }

  /** Returns what was left untried, with the remedy. */
  Optional<String> gap() {
    Optional<String> label =
        labelsSought.stream().filter(key -> !labelsFound.contains(key)).findFirst();
    if (!anyFit) {
      return Optional.of("no pod fitted any node. Give it nodes that have room for its pods.");
    }
    if (answers.isEmpty()) {
      return Optional.of("it skipped every pod that fitted. " + GIVE);
    }
    if (label.isPresent()) {
      return label.map(
          key -> "it reads a label that no node had. Add withNodeLabel(\"" + key + "\", ...).");
    }
    if (choosesCards && !choseCards) {
      return Optional.of("it rates cards, and no pod that fitted claimed any. " + GIVE);
    }
    return answers.size() > 1
        ? Optional.empty()
        : Optional.of("it always " + answers.iterator().next() + ". " + GIVE);
  }
}
