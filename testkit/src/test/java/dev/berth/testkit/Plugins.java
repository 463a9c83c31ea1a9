package dev.berth.testkit;

import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.GpuChooser;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.scoring.Scores;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Every stock score, and custom plugins of each kind. Each call makes new ones. */
final class Plugins {
  private static final int MAX_WEIGHT = 5;

  private Plugins() {}

  /** Returns about a third of the plugins with weights, the same for the same seed. */
  static Profile some(long seed) {
    Random random = new Random(seed);
    Profile profile = random.nextInt(4) == 0 ? Scores.defaultProfile() : Profile.empty();
    for (Score score : Stream.concat(stockScores().stream(), customScores().stream()).toList()) {
      profile =
          random.nextInt(4) == 0 ? profile.plus(score, 1 + random.nextInt(MAX_WEIGHT)) : profile;
    }
    for (Filter filter : filters()) {
      profile = random.nextInt(4) == 0 ? profile.plus(filter) : profile;
    }
    return profile
        .withGpuChooser(random.nextBoolean() ? GpuChooser.tightest() : GpuChooser.emptiest())
        .withIndexMemory(
            List.of(0L, 1000L, 4000L, 20_000L, 1L << 20, 1L << 20).get(random.nextInt(6)));
  }

  static List<Score> stockScores() {
    Map<String, Integer> weights = Map.of("cpu", 1, "memory", 2, "gpu", 3, "rdma/hca", 1);

    return List.of(
        Scores.packing(),
        Scores.berth(),
        Scores.fgd(),
        Scores.fgd(
            List.of(
                Pod.builder("p").cpu("2").gpus(1).build(),
                Pod.builder("q").request("gpu", "0.3").build())),
        Scores.balancedAllocation(),
        Scores.balancedAllocation(weights),
        Scores.balanceChange(weights),
        Scores.leastAllocated(),
        Scores.leastAllocated(weights).unrounded(),
        Scores.mostAllocated(weights),
        Scores.requestedToCapacityRatio(),
        Scores.bestFit(),
        Scores.idleGpuAvoidance(),
        Scores.nodeAffinity(),
        Scores.taintToleration(),
        Scores.podAffinity(),
        Scores.topologySpread());
  }

  private static List<Score> customScores() {
    GpuScore roomiest = (node, claim, gpus) -> node.freeGpuShare(gpus.first()) / 10.0;
    return List.of(
        Score.of("careless", (pod, node) -> hash(pod.name() + node.name(), 4) * 10),
        (pod, cluster) -> {
          int pods = cluster.placements().size();
          return node -> hash(node.name() + pods, 3);
        },
        (pod, cluster) ->
            NodeScore.declared(
                Reads.NODE_SPEC, pod.labels(), node -> hash(node.name() + pod.labels(), 50)),
        (pod, cluster) ->
            NodeScore.declared(
                Reads.NODE_STATE, "", node -> 100.0 / (1 + node.placements().size())),
        (pod, cluster) ->
            pod.kind() == Pod.Kind.SERVICE
                ? NodeScore.skip()
                : NodeScore.declared(Reads.NODE_STATE, "", roomiest),
        (pod, cluster) ->
            pod.kind() == Pod.Kind.BATCH
                ? NodeScore.skip()
                : (GpuScore) (node, claim, gpus) -> hash(pod.name() + gpus, 20),
        new Learner());
  }

  private static List<Filter> filters() {
    return List.of(
        Filter.of("careless", (pod, node) -> hash(pod.name() + node.name(), 5) > 0),
        (pod, cluster) ->
            NodeFilter.declared(
                Reads.NODE_SPEC, pod.kind(), node -> hash(node.name() + pod.kind(), 5) > 0),
        (pod, cluster) ->
            NodeFilter.declared(Reads.NODE_STATE, "", node -> node.placements().size() < 4));
  }

  private static int hash(String text, int bound) {
    return new Random(text.hashCode() * 0x9E3779B97F4A7C15L).nextInt(bound);
  }

  /** Changes its mind at every fifth submission. */
  private static final class Learner implements Score {
    private int seen;

    @Override
    public boolean onSubmit(Pod pod, ClusterView cluster) {
      return ++seen % 5 == 0;
    }

    @Override
    public NodeScore prepare(Pod pod, ClusterView cluster) {
      return NodeScore.declared(Reads.NODE_SPEC, "", node -> hash(node.name() + seen / 5, 100));
    }
  }
}
