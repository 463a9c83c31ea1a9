package dev.berth.core;

import static dev.berth.core.Fixtures.cluster;
import static dev.berth.core.Fixtures.codes;
import static dev.berth.core.Fixtures.fitting;
import static dev.berth.core.Fixtures.node;
import static dev.berth.core.Fixtures.placed;
import static dev.berth.core.Fixtures.pod;
import static dev.berth.core.Fixtures.refused;
import static dev.berth.core.Fixtures.view;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.core.decision.Placed;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeView;
import java.util.List;
import org.junit.jupiter.api.Test;

class FactsTest {
  @Test
  void hugeRequestNeverFits() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pod("p").memory("20E"))
        .withMessageContainingAll("\"p\"", "20E", "too large");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> node("a").cpu("2E"))
        .withMessageContaining("too large");
    assertThat(refused(cluster(node("a")), pod("p").memory("4E")).neverFits()).isTrue();
  }

  @Test
  void hugeFactsNeitherWrapNorLinger() {
    Scheduler s = cluster(node("a"));
    placed(s, pod("small").memory("1Gi"));
    for (int i = 0; i < 5; i++) {
      s.bind(pod("huge" + i).memory("4E").build(), "a");
    }
    assertThat(view(s, "a").free(Resource.MEMORY)).isZero();
    for (int i = 0; i < 5; i++) {
      s.release("huge" + i);
    }
    assertThat(view(s, "a").used(Resource.MEMORY)).isEqualTo(1L << 30);
  }

  @Test
  void failedStartsLeakNothingAndReleaseMayRepeat() {
    Scheduler s = cluster(node("a").gpus(2, "T4"));
    for (String name : List.of("p", "q")) {
      placed(s, pod(name).cpu("4").gpus(1).hostPort(HostPort.of(name.charAt(0))));
    }
    assertThat(List.of(s.release("p"), s.release("q"), s.release("p")))
        .containsExactly(true, true, false);
    assertThat(placed(s, pod("all").cpu("8").gpus(2).hostPort(HostPort.of('p'))).gpus())
        .isEqualTo(GpuSet.of(0, 1));
  }

  @Test
  void discardedTrialDoesNotBookACardTwice() {
    Scheduler s = cluster(node("a").gpus(2, "T4"));
    assertThat(((Placed) s.dryRun(pod("p").gpus(1).build())).gpus()).isEqualTo(GpuSet.of(0));
    assertThat(placed(s, pod("q").gpus(1)).gpus()).isEqualTo(GpuSet.of(0));
    assertThat(placed(s, pod("p").gpus(1)).gpus()).isEqualTo(GpuSet.of(1));
  }

  @Test
  void capacityMayShrinkBelowUsage() {
    Scheduler s = cluster(node("a").gpus(4, "T4"));
    placed(s, pod("p").gpus(4));
    for (Runnable shrink :
        List.<Runnable>of(
            () -> s.setGpuHealthy("a", 3, false),
            () -> s.putNode(node("a").gpus(3, "T4").build()))) {
      shrink.run();
      NodeView a = view(s, "a");
      assertThat(List.of(a.used(Resource.GPU), a.allocatable(Resource.GPU), a.free(Resource.GPU)))
          .containsExactly(4000L, 3000L, 0L);
      refused(s, pod("q").gpus(3));
    }
    s.release("p");
    placed(s, pod("q").gpus(3));
  }

  @Test
  void terminatingPodHoldsItsRoomUntilReleased() {
    Scheduler s = cluster(node("a").gpus(1, "T4"));
    Pod old = placed(s, pod("old").cpu("6")).pod();
    s.terminating("old");
    s.started("old");
    assertThat(s.bind(old, "a").state()).isEqualTo(Placement.State.TERMINATING);
    Pod.Builder next = pod("next").cpu("4").request("gpu", "0.5");
    assertThat(codes(s, next)).containsExactly(ReasonCode.INSUFFICIENT_RESOURCE);
    s.release("old");
    placed(s, next);
  }

  @Test
  void briefOutageLeavesThePodChargedWhereItRuns() {
    Scheduler s = cluster(node("a").gpus(4, "T4"), node("b").gpus(4, "T4"));
    placed(s, pod("p").gpus(4));
    s.setNodeReady("a", false);
    assertThat(placed(s, pod("p").gpus(4)).node()).isEqualTo("a");
    s.setNodeReady("a", true);
    assertThat(fitting(s, pod("q").gpus(4))).containsExactly("b");
  }

  @Test
  void nodeAndItsPodsGoInOneStep() {
    Scheduler s = cluster(node("a").cpu("10"), node("b").cpu("10"));
    s.bind(pod("three").cpu("3").build(), "a");
    Placement nine = s.bind(pod("nine").cpu("9").build(), "b");
    assertThat(s.removeNode("b")).containsExactly(nine);
    assertThat(s.removeNode("b")).isEmpty();
    assertThat(s.placement("nine")).isEmpty();
    assertThat(view(s, "a").used(Resource.CPU)).isEqualTo(3000);
    placed(s, pod("two").cpu("2"));
  }

  @Test
  void podsMayBeReportedBeforeTheirNode() {
    Scheduler s = cluster();
    s.bind(pod("guessed").cpu("5").gpus(2).build(), "a");
    s.bind(pod("recorded").gpus(1).build(), "a", List.of(GpuSet.of(0)));
    assertThat(s.snapshot().nodes()).isEmpty();
    assertThat(codes(s, pod("p"))).containsExactly(ReasonCode.NO_NODES);
    s.putNode(node("a").gpus(4, "T4").build());
    assertThat(view(s, "a").free(Resource.CPU)).isEqualTo(3000);
    assertThat(placed(s, pod("p").gpus(1)).gpus()).isEqualTo(GpuSet.of(3));
  }

  @Test
  void provisionalCardsYieldToRecordedOnes() {
    Scheduler s = cluster(node("a").gpus(2, "T4"));
    Placement guess = s.bind(pod("p").gpus(1).build(), "a");
    assertThat(guess.provisional()).isTrue();
    assertThat(s.bind(guess.pod(), "a")).isEqualTo(guess);
    assertThat(s.bind(pod("q").gpus(1).build(), "a", guess.gpusByClaim()).provisional()).isFalse();
    assertThat(s.placement("p").orElseThrow().gpus()).isEqualTo(GpuSet.of(1));
  }

  @Test
  void reportOnAnotherNodeMovesThePod() {
    Scheduler s = cluster(node("a"), node("b"));
    s.bind(placed(s, pod("p").cpu("8")).pod(), "b");
    assertThat(fitting(s, pod("q").cpu("1"))).containsExactly("a");
  }

  @Test
  void misuseIsNamedAndChangesNothing() {
    Scheduler s = cluster(node("a").gpus(2, "T4"));
    Placed p = placed(s, pod("p").gpus(1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> s.schedule(pod("p").build()))
        .withMessageContaining("a different pod");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> s.bind(p.pod(), "a", List.of(GpuSet.of(0, 1))))
        .withMessageContaining("claims [1]");
    assertThat(s.setNodeReady("x", true)).isFalse();
    assertThat(s.setGpuHealthy("a", 2, true)).isFalse();
    assertThat(s.snapshot().nodes()).hasSize(1);
    assertThat(s.snapshot().placements()).containsExactly(p.placement());
  }

  @Test
  void snapshotDoesNotFollowLaterChanges() {
    Scheduler s = cluster(node("a"));
    Placed p = placed(s, pod("p").cpu("1"));
    ClusterView before = s.snapshot();
    s.removeNode("a");
    assertThat(before.node("a").orElseThrow().used(Resource.CPU)).isEqualTo(1000);
    assertThat(before.placement("p")).contains(p.placement());
    assertThat(s.snapshot().nodes()).isEmpty();
  }
}
