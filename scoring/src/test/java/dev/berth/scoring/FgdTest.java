package dev.berth.scoring;

import static dev.berth.scoring.Fixtures.node;
import static dev.berth.scoring.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Score;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each figure is ⌊100 / (1 + e^−x)⌋, where x is the fall in fragments, in cards. */
class FgdTest {
  private static final Pod WHOLE = pod("whole").gpus(1).build();

  private static Pod share(int thousandths) {
    return pod("share-" + thousandths).gpuClaim(GpuClaim.share(thousandths)).build();
  }

  /** One node, with this much in use on each of its cards. */
  private static Scheduler holding(Score score, int... used) {
    Scheduler scheduler = Scheduler.builder().score(score, 1).build();
    scheduler.putNode(node("n").gpus(used.length, "T4").build());
    for (int card = 0; card < used.length; card++) {
      if (used[card] > 0) {
        scheduler.bind(share(used[card]).withName("held-" + card), "n", List.of(GpuSet.of(card)));
      }
    }
    return scheduler;
  }

  private static NodeVerdict verdict(Scheduler scheduler, Pod pod) {
    return scheduler.explain(pod).nodes().get(0);
  }

  private static double points(List<Pod> workload, Pod pod, int... used) {
    return verdict(holding(Scores.fgd(workload), used), pod).total();
  }

  @Test
  void leftoverThatTypicalPodsCannotUse_isAFragment() {
    assertThat(points(List.of(WHOLE), share(300), 0, 0)).isEqualTo(33); // -0.7
    assertThat(points(List.of(WHOLE, share(500)), share(300), 0, 0)).isEqualTo(41); // -0.35
    assertThat(points(List.of(WHOLE), share(300), 0, 600)).isEqualTo(57); // 0.3
    assertThat(points(List.of(WHOLE), WHOLE, 0, 600)).isEqualTo(50);
  }

  @Test
  void cardsWithoutCpu_areFragmentsButMemoryIsIgnored() {
    List<Pod> workload = List.of(pod("w").cpu("8").memory("64Gi").gpus(1).build());

    assertThat(points(workload, pod("p").cpu("57").build(), 0, 0)).isEqualTo(11); // -2
    assertThat(points(workload, pod("p").cpu("56").build(), 0, 0)).isEqualTo(50);
    assertThat(points(workload, pod("p").memory("256Gi").build(), 0, 0)).isEqualTo(50);
  }

  @Test
  void podsThatCannotUseTheNode_countAllItsCards() {
    Pod picky = pod("w").gpuClaim(GpuClaim.whole(1).withModels("A100")).build();

    assertThat(points(List.of(picky), WHOLE, 0, 0)).isEqualTo(73); // 1
    assertThat(points(List.of(pod("w").build()), WHOLE, 0, 0)).isEqualTo(73);
    assertThat(points(List.of(pod("w").gpus(2).build()), WHOLE, 0, 0)).isEqualTo(26); // -1
  }

  @Test
  void rarestTwentieth_isNotTypical() {
    List<Pod> workload = new ArrayList<>(Collections.nCopies(19, WHOLE));
    workload.add(pod("large").gpus(8).build());
    assertThat(points(workload, WHOLE, 0, 0, 0, 0, 0, 0, 0, 0)).isEqualTo(50);

    workload.remove(0);
    assertThat(points(workload, WHOLE, 0, 0, 0, 0, 0, 0, 0, 0)).isEqualTo(40); // -7 / 19
  }

  @Test
  void card_leavesTheLeastFragmentAndThenIsTheLowest() {
    Score score = Scores.fgd(List.of(share(500)));

    assertThat(verdict(holding(score, 400, 200, 100), share(300)).gpus()).isEqualTo(GpuSet.of(1));
  }

  @Test
  void severalClaims_areRatedTogether() {
    Pod pair = pod("p").gpuClaim(GpuClaim.share(300)).gpuClaim(GpuClaim.share(700)).build();

    assertThat(points(List.of(WHOLE), pair, 0)).isEqualTo(50);
  }

  @Test
  void withoutWorkload_learnsFromSubmissionsAndForgets() {
    Scheduler scheduler = holding(Scores.fgd(), 0, 0);
    scheduler.dryRun(WHOLE);
    assertThat(verdict(scheduler, share(300)).total()).isEqualTo(50);

    scheduler.schedule(WHOLE);
    scheduler.release(WHOLE.name());
    assertThat(verdict(scheduler, share(300)).total()).isEqualTo(33);

    for (int i = 0; i < 200; i++) {
      scheduler.schedule(share(500));
      scheduler.release("share-500");
    }
    assertThat(verdict(scheduler, share(300)).total()).isEqualTo(50);
  }
}
