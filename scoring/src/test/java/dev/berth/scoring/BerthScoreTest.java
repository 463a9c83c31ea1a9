package dev.berth.scoring;

import static dev.berth.scoring.Fixtures.node;
import static dev.berth.scoring.Fixtures.place;
import static dev.berth.scoring.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.Score;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BerthScoreTest {
  private static Scheduler cluster(Node.Builder... nodes) {
    Scheduler scheduler = Scheduler.builder().score(Scores.berth(), 1).build();
    for (Node.Builder node : nodes) {
      scheduler.putNode(node.build());
    }
    return scheduler;
  }

  private static Pod.Builder share(String name, int thousandths) {
    return pod(name).gpuClaim(GpuClaim.share(thousandths));
  }

  private static Pod.Builder on(String model) {
    return pod("picky").gpuClaim(GpuClaim.whole(1).withModels(model));
  }

  private static void teach(Scheduler scheduler, Pod.Builder example, int times) {
    Pod pod = example.build();
    for (int i = 0; i < times; i++) {
      scheduler.schedule(pod);
      scheduler.release(pod.name());
    }
  }

  private static Placed wouldPlace(Scheduler scheduler, Pod.Builder pod) {
    return (Placed) scheduler.dryRun(pod.build());
  }

  @Test
  void modelInDemand_isKeptFreeAsTheWorkloadDrifts() {
    Scheduler scheduler = cluster(node("a").gpus(1, "A100"), node("t").gpus(1, "T4"));

    teach(scheduler, on("A100"), 20_000);
    assertThat(wouldPlace(scheduler, pod("any").gpus(1)).node()).isEqualTo("t");

    teach(scheduler, on("T4"), 5_000);
    assertThat(wouldPlace(scheduler, pod("any").gpus(1)).node()).isEqualTo("a");
  }

  @Test
  void onlyRealSubmissions_teach() {
    Scheduler scheduler = cluster(node("a").gpus(1, "A100"), node("t").gpus(1, "T4"));
    Pod picky = on("A100").build();

    scheduler.dryRun(picky);
    scheduler.explain(picky);
    scheduler.retry(picky);
    scheduler.release(picky.name());
    assertThat(wouldPlace(scheduler, pod("any").gpus(1)).node()).isEqualTo("a");

    teach(scheduler, on("A100"), 1);
    assertThat(wouldPlace(scheduler, pod("any").gpus(1)).node()).isEqualTo("t");
  }

  @Test
  void card_leavesWhatTheWorkloadCanUse() {
    Scheduler scheduler = cluster(node("n").gpus(2, "T4"));
    teach(scheduler, share("usual", 500), 8);
    scheduler.bind(share("x", 400).build(), "n", List.of(GpuSet.of(0)));
    scheduler.bind(share("y", 200).build(), "n", List.of(GpuSet.of(1)));

    assertThat(wouldPlace(scheduler, share("p", 300)).gpus()).isEqualTo(GpuSet.of(1));
  }

  @Test
  void cardMemory_isPackedLikeShares() {
    Scheduler scheduler = cluster(node("n").gpus(2, "T4", "16Gi"));
    teach(scheduler, pod("usual").gpuClaim(GpuClaim.memory(8L << 30)), 8);
    scheduler.bind(
        pod("x").gpuClaim(GpuClaim.memory(7L << 30)).build(), "n", List.of(GpuSet.of(0)));
    scheduler.bind(
        pod("y").gpuClaim(GpuClaim.memory(4L << 30)).build(), "n", List.of(GpuSet.of(1)));

    assertThat(wouldPlace(scheduler, pod("p").gpuClaim(GpuClaim.memory(4L << 30))).gpus())
        .isEqualTo(GpuSet.of(1));
  }

  @Test
  void largestNode_isKeptWholeBeforeAnyPodNeedsIt() {
    Scheduler scheduler = cluster(node("large").gpus(8, "T4"), node("small").gpus(4, "T4"));

    for (int i = 0; i < 4; i++) {
      assertThat(place(scheduler, pod("p" + i).gpus(1))).isEqualTo("small");
    }
  }

  @Test
  void podWithoutCards_leavesCardsTheirCpu() {
    Scheduler scheduler =
        cluster(node("tight").cpu("32").gpus(2, "T4"), node("ample").cpu("64").gpus(2, "T4"));
    teach(scheduler, pod("usual").cpu("16").gpus(1), 8);

    assertThat(place(scheduler, pod("p").cpu("24"))).isEqualTo("ample");
  }

  @Test
  void clusterWithoutCards_fillsTheTightestNode() {
    Scheduler scheduler = cluster(node("large"), node("small").cpu("8"));

    assertThat(place(scheduler, pod("p"))).isEqualTo("small");
  }

  @Test
  void veryCostlyNodes_areStillToldApart() {
    Scheduler scheduler =
        cluster(node("a").gpus(8, "A100"), node("h").gpus(8, "H100"), node("t").gpus(64, "T4"));
    teach(scheduler, pod("a").gpuClaim(GpuClaim.whole(8).withModels("A100")), 40);
    teach(scheduler, pod("h").gpuClaim(GpuClaim.whole(8).withModels("H100")), 24);

    assertThat(scheduler.explain(share("p", 100).build()).nodes())
        .extracting(NodeVerdict::total)
        .doesNotHaveDuplicates()
        .allMatch(points -> points > 0 && points < 100);
  }

  @Test
  void mixedWorkload_isPackedTighterThanByBestFit() {
    assertThat(allocated(Scores.berth())).isGreaterThan(allocated(Scores.bestFit()) + 0.02);
  }

  /** Returns the part of 400 cards that is in use after more pods than fit. */
  private static double allocated(Score score) {
    Scheduler scheduler = Scheduler.builder().score(score, 1).build();
    for (int i = 0; i < 40; i++) {
      scheduler.putNode(node("dense-" + i).gpus(8, "A100").build());
      scheduler.putNode(node("roomy-" + i).gpus(2, "T4").build());
    }
    List<Pod.Builder> shapes =
        List.of(
            pod("p").cpu("12"),
            pod("p").cpu("4").gpus(1),
            pod("p").cpu("16").gpus(1),
            share("p", 300).cpu("2"),
            share("p", 450).cpu("6"),
            share("p", 700).cpu("4"));
    Random random = new Random(1);
    long thousandths = 0;
    for (int i = 0; i < 750; i++) {
      Pod pod = shapes.get(random.nextInt(shapes.size())).build().withName("p" + i);
      if (scheduler.schedule(pod) instanceof Placed) {
        thousandths += pod.requests().get(Resource.GPU);
      }
    }
    return (double) thousandths / 400_000;
  }
}
