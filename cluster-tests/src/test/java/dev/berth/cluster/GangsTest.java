package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

final class GangsTest extends ClusterTestBase {
  /** Long enough for a wrong binding to show: a right one takes tens of milliseconds. */
  private static final Duration A_WHILE = Duration.ofSeconds(1);

  @Test
  void sampleGang_startsWithItsCpuOnlyLauncher_andGrowsAsRoomComes() {
    create(node("a").gpus(8));
    shippedPair();
    apply(Disk.shipped("samples/gang.yaml"));

    Await.eventually(
        () ->
            assertThat(bound().values())
                .map(pod -> Pods.cards(pod).size())
                .containsExactlyInAnyOrder(0, 4, 4));
    create(node("b").gpus(8));

    Await.eventually(() -> assertThat(bound()).hasSize(5));
    assertThat(bound().values()).flatMap(Pods::cards).hasSize(16).doesNotHaveDuplicates();
  }

  @Test
  void launcher_waitsForTheRestOfItsGang() {
    create(node("a").gpus(8));
    shippedPair();

    create(pod("launcher").cpu("1").gang("g", 3), pod("worker-0").gpus(4).gang("g", 3));
    assertThat(awaitUnschedulable("launcher")).contains("waiting for the rest of its gang");
    assertThat(awaitUnschedulable("worker-0")).contains("waiting for the rest of its gang");
    create(pod("worker-1").gpus(4).gang("g", 3));

    assertThat(awaitBound("launcher", "worker-0", "worker-1"))
        .map(pod -> Pods.cards(pod).size())
        .containsExactly(0, 4, 4);
  }

  @Test
  void interleavedGangs_withRoomForOne_runOneAfterTheOther() {
    create(node("a").gpus(8), node("b").gpus(8), node("c").gpus(8));
    shippedPair();
    for (int i = 0; i < 3; i++) {
      create(pod("red-" + i).gpus(8).gang("red", 3), pod("blue-" + i).gpus(8).gang("blue", 3));
    }

    awaitBound("red-0", "red-1", "red-2");
    List.of("blue-0", "blue-1", "blue-2").forEach(this::awaitUnschedulable);

    remove("red-0", "red-1");
    Await.throughout(A_WHILE, () -> assertThat(bound()).containsOnlyKeys("red-2"));

    remove("red-2");
    assertThat(awaitBound("blue-0", "blue-1", "blue-2"))
        .map(Pods::node)
        .containsExactlyInAnyOrder("a", "b", "c");
  }

  @Test
  void failedBind_leaksNothing() {
    create(node("a").gpus(8));
    Berth berth = shippedPair().berth();
    double failures = berth.metric("berth_binds_total", "failed");
    AdmissionRule.againstBinding(namespace, "stuck");

    create(pod("stuck").gpus(8));
    Await.until("a bind fails", () -> berth.metric("berth_binds_total", "failed") > failures);
    remove("stuck");

    create(pod("next").gpus(8));
    assertThat(awaitBound("next")).flatMap(Pods::cards).hasSize(8);
  }

  @Test
  void partlyBoundGang_isFinishedAheadOfOthers() {
    create(node("a").gpus(8));
    Berth berth = shippedPair().berth();
    double failures = berth.metric("berth_binds_total", "failed");
    AdmissionRule rule = AdmissionRule.againstBinding(namespace, "stuck");
    create(pod("free").gpus(4).gang("g", 2), pod("stuck").gpus(4).gang("g", 2));
    awaitBound("free");
    Await.until("a bind fails", () -> berth.metric("berth_binds_total", "failed") > failures);
    create(pod("later").gpus(4));
    awaitUnschedulable("later");

    rule.lift();

    awaitBound("stuck");
    assertThat(bound()).containsOnlyKeys("free", "stuck");
  }

  @Test
  void partlyBoundGang_isEvictedAfterTheDeadline() {
    create(node("a").gpus(8));
    AdmissionRule.againstBinding(namespace, "stuck");
    startPair(Pair.Options.shipped().withBerthArgument("--gang-timeout=2s"));

    create(pod("free").gpus(4).gang("g", 2), pod("stuck").gpus(4).gang("g", 2));

    Await.eventually(() -> assertThat(kubelet.evicted()).containsExactly("free"));
    awaitEvent("Pod", "free", "partly bound");
    create(pod("next").gpus(8));
    assertThat(awaitBound("next")).flatMap(Pods::cards).hasSize(8);
  }
}
