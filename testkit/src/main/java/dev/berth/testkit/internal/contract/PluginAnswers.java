package dev.berth.testkit.internal.contract;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Prepared;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * All that a plugin says in one decision. Making one checks the rules that need no comparison.
 *
 * @param key null unless the answers may be cached
 * @param byNode as words that follow "it", with scores rounded as the search rounds them
 * @param recorder what it read meanwhile
 */
record PluginAnswers(
    boolean applies,
    boolean ratesCards,
    Reads reads,
    @Nullable Object key,
    Map<String, String> byNode,
    Recorder recorder) {
  static PluginAnswers of(Plugin plugin, Pod pod, ClusterView cluster, List<NodeProbe> probes) {
    Recorder recorder = new Recorder(pod.name());
    try {
      Prepared prepared =
          requireNonNull(prepare(plugin, pod, recorder.watched(cluster)), "prepare returned null");
      boolean applies = !prepared.equals(NodeScore.skip());
      Reads reads = requireNonNull(prepared.reads(), "reads() returned null");
      boolean cached = applies && reads != Reads.ANYTHING;
      Object key = cached ? requireNonNull(prepared.key(), "key() returned null") : null;
      Map<String, String> answers = new LinkedHashMap<>();
      for (NodeProbe probe : probes) {
        NodeView node = cluster.node(probe.node()).orElseThrow();
        String answer;
        if (!applies) {
          answer = "skips";
        } else if (plugin instanceof Score) {
          answer = new ScoreCheck((NodeScore) prepared, pod, node, cluster, recorder).answer(probe);
        } else {
          answer =
              recorder.ask(node, reads, ((NodeFilter) prepared)::allows) ? "allows" : "refuses";
        }
        answers.put(node.name(), answer);
      }
      return new PluginAnswers(
          applies, prepared instanceof GpuScore, reads, key, answers, recorder);
    } catch (ContractViolation violation) {
      throw violation;
    } catch (RuntimeException e) {
      throw new ContractViolation(
          ContractViolation.Rule.THROWS, "For " + Traits.describe(pod) + " it fails with " + e, e);
    }
  }

  private static Prepared prepare(Plugin plugin, Pod pod, ClusterView cluster) {
    return plugin instanceof Score score
        ? score.prepare(pod, cluster)
        : ((Filter) plugin).prepare(pod, cluster);
  }

  /** Whether the search would use these answers in place of the others. */
  boolean sharesKeyWith(PluginAnswers other) {
    return key != null && key.equals(other.key) && key.hashCode() == Objects.hashCode(other.key);
  }

  /** Describes the first node that both were asked about and answered differently. */
  Optional<String> difference(PluginAnswers other) {
    for (Map.Entry<String, String> own : byNode.entrySet()) {
      String theirs = other.byNode.get(own.getKey());
      if (theirs != null && !theirs.equals(own.getValue())) {
        return Optional.of(
            "on %s it %s, but it %s".formatted(own.getKey(), own.getValue(), theirs));
      }
    }
    return Optional.empty();
  }
}
