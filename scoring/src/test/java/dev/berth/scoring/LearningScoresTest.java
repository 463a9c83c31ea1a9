package dev.berth.scoring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.GpuScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.SearchMode;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Odd nodes and pods, nearly all of new shapes, with every decision checked by the plain scan. */
class LearningScoresTest {
  private static final List<String> MODELS = List.of("T4", "A100");
  private static final int NODES = 10;

  @Property(tries = 4, seed = "1")
  void berth_survivesChurn(@ForAll long seed) {
    churn(Scores.berth(), new Random(seed));
  }

  @Property(tries = 2, seed = "2")
  void fgd_survivesChurn(@ForAll long seed) {
    churn(Scores.fgd(), new Random(seed));
  }

  private static void churn(Score score, Random random) {
    Scheduler scheduler =
        Scheduler.builder()
            .profile(Scores.defaultProfile())
            .score(score, 3)
            .searchMode(SearchMode.SELF_CHECK)
            .build();
    int placed = 0;
    for (int step = 0; step < 700; step++) {
      String node = "n" + random.nextInt(NODES);
      switch (random.nextInt(20)) {
        case 0 -> scheduler.removeNode(node);
        // A node that shrinks under its pods is overcommitted.
        case 1, 2, 3 -> scheduler.putNode(node(node, random));
        default -> {
          scheduler.release("p" + (step - random.nextInt(40)));
          Pod pod = pod("p" + step, random);
          boolean fits = scheduler.explain(pod).nodes().stream().anyMatch(NodeVerdict::fits);
          assertThat(scheduler.schedule(pod) instanceof Placed).isEqualTo(fits);
          placed += fits ? 1 : 0;
          checkOrderOfQuestions(score, pod, scheduler.snapshot());
        }
      }
    }
    assertThat(placed).isGreaterThan(100);
  }

  /** What is remembered from other nodes and other questions must not show in an answer. */
  private static void checkOrderOfQuestions(Score score, Pod pod, ClusterView cluster) {
    GpuScore shared = (GpuScore) score.prepare(pod, cluster);
    for (NodeView node : cluster.nodes()) {
      for (GpuClaim claim : pod.gpuClaims()) {
        if (node.idleGpus().size() >= claim.count()) {
          var cards = shared.choose(node, claim, node.idleGpus());
          double points = shared.score(node, claim, cards);
          GpuScore fresh = (GpuScore) score.prepare(pod, cluster);
          assertThat(fresh.score(node, claim, cards)).isEqualTo(points);
        }
      }
    }
  }

  private static Node node(String name, Random random) {
    Node.Builder node = Node.builder(name);
    switch (random.nextInt(8)) {
      case 0 -> node.unlimited(true);
      case 1 -> node.allocatable(Resource.CPU, Resources.MAX).memory("1Gi");
      default -> node.allocatable(Resource.CPU, 8_000L << random.nextInt(4)).memory("256Gi");
    }
    boolean mixed = random.nextInt(4) == 0;
    int kind = random.nextInt(3);
    int stride = 1 + random.nextInt(2) * 6;
    for (int card = random.nextInt(10); card > 0; card--) {
      kind = mixed ? random.nextInt(3) : kind;
      Gpu gpu = Gpu.of(card * stride, MODELS.get(kind % 2)).withMemory((long) kind << 34);
      node.gpu(gpu.withHealthy(random.nextInt(12) > 0));
    }
    return node.cordoned(random.nextInt(12) == 0).build();
  }

  private static Pod pod(String name, Random random) {
    Pod.Builder pod = Pod.builder(name);
    if (random.nextInt(8) > 0) {
      pod.request(Resource.CPU, random.nextInt(8_000));
      pod.request(Resource.MEMORY, random.nextLong(1L << random.nextInt(1, 36)));
    }
    for (int claims = random.nextInt(8) / 3 + random.nextInt(2); claims > 0; claims--) {
      int count = random.nextInt(4) == 0 ? 2 : 1;
      GpuClaim claim =
          switch (random.nextInt(4)) {
            case 0 -> GpuClaim.whole(count);
            case 1 -> GpuClaim.of(count, random.nextInt(300), 1 + random.nextLong(1L << 34));
            default -> GpuClaim.of(count, 1 + random.nextInt(999), 0);
          };
      pod.gpuClaim(
          random.nextInt(4) == 0 ? claim.withModels(MODELS.get(random.nextInt(2))) : claim);
    }
    return pod.build();
  }
}
