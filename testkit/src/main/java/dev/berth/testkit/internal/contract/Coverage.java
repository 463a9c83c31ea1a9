package dev.berth.testkit.internal.contract;

import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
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

  void add(Pod pod, ClusterView cluster, PluginAnswers given) {
    cluster.nodes().forEach(node -> labelsFound.addAll(node.node().labels().keySet()));
    anyFit |= !given.byNode().isEmpty();
    if (!given.applies() || given.byNode().isEmpty()) {
      return;
    }
    answers.addAll(given.byNode().values());
    labelsSought.addAll(given.recorder().labelsSought());
    choosesCards |= given.ratesCards();
    choseCards |= given.ratesCards() && !pod.gpuClaims().isEmpty();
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
