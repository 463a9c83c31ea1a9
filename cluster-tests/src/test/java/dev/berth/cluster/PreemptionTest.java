package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import org.junit.jupiter.api.Test;

final class PreemptionTest extends ClusterTestBase {
  @Test
  void shortOfCards_evictsAcrossNodes_andBindsOnlyWhenTheVictimsHaveGone() {
    create(node("a").gpus(8), node("b").gpus(8), node("c").gpus(4));
    shippedPair();
    create(pod("minor-0").gpus(8), pod("minor-1").gpus(8), pod("bystander").gpus(4));
    awaitBound("minor-0", "minor-1", "bystander");
    kubelet.holdDeletions();

    create(
        pod("major-0").gpus(8).gang("major", 2).urgent(),
        pod("major-1").gpus(8).gang("major", 2).urgent());

    awaitEvicted("minor-0", "minor-1");
    awaitEvent("Pod", "minor-0", "preempted by", "major");
    remove("minor-0");
    create(pod("opportunist").gpus(8));
    awaitUnschedulable("opportunist");
    assertThat(bound()).containsOnlyKeys("minor-1", "bystander");

    kubelet.finishDeletions();
    assertThat(awaitBound("major-0", "major-1"))
        .map(Pods::node)
        .containsExactlyInAnyOrder("a", "b");
    assertThat(bound()).containsOnlyKeys("major-0", "major-1", "bystander");
    awaitEvicted("minor-0", "minor-1");
  }

  /** kube-scheduler's own filters leave no node here, so it never calls filter beforehand. */
  @Test
  void shortOfCpu_evictsAcrossNodes() {
    create(node("a").cpu("8").gpus(8), node("b").cpu("8").gpus(8), node("c").cpu("2"));
    shippedPair();
    create(pod("minor-0").cpu("7"), pod("minor-1").cpu("7"), pod("bystander").cpu("2"));
    awaitBound("minor-0", "minor-1", "bystander");

    create(
        pod("major-0").cpu("6").gpus(1).gang("major", 2).urgent(),
        pod("major-1").cpu("6").gpus(1).gang("major", 2).urgent());

    assertThat(awaitBound("major-0", "major-1"))
        .map(Pods::node)
        .containsExactlyInAnyOrder("a", "b");
    awaitEvicted("minor-0", "minor-1");
  }

  @Test
  void shortOfCardMemory_whichKubeSchedulerCannotSee_evictsTheHolder() {
    create(node("a").gpus(1).label("nvidia.com/gpu.memory", "24576"));
    shippedPair();
    create(pod("minor").annotate("berth.dev/gpu-memory", "24Gi"));
    awaitBound("minor");

    create(pod("major").annotate("berth.dev/gpu-memory", "8Gi").urgent());

    assertThat(awaitBound("major")).flatMap(Pods::cards).containsExactly("a/0");
    assertThat(bound()).containsOnlyKeys("major");
    awaitEvicted("minor");
  }

  @Test
  void disruptionBudget_sendsPreemptionElsewhere_andThenStopsIt() {
    create(node("a").gpus(8), node("b").gpus(8));
    shippedPair();
    create(pod("plain").gpus(8));
    awaitBound("plain");
    // Being the younger, this one would be the first choice.
    create(pod("guarded").gpus(8).label("app", "guarded"));
    Await.until("it runs", () -> Pods.condition(read("guarded"), "Ready").isPresent());
    applyBudget("guard", "{minAvailable: 1, selector: {matchLabels: {app: guarded}}}", 0);

    create(pod("major-0").gpus(8).urgent());
    awaitBound("major-0");
    create(pod("major-1").gpus(8).urgent());
    awaitEvent("Pod", "major-1", "gpu");
    awaitEvicted("plain");
    assertThat(bound()).containsOnlyKeys("guarded", "major-0");

    apply(
        """
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: guard}
        spec: {minAvailable: 0, selector: {matchLabels: {app: guarded}}}
        """);
    awaitBound("major-1");
    awaitEvicted("plain", "guarded");
  }

  @Test
  void stockPreemptionLeftOn_deletesNobodyForAGangThatCannotStart() {
    create(node("a").cpu("4"), node("b").cpu("4"));
    create(pod("minor-0").cpu("4").on("a"), pod("minor-1").cpu("4").on("b"));
    Berth berth =
        startPair(Pair.Options.shipped().withScheduler("[{name: DefaultPreemption}]", "[]"))
            .berth();

    create(pod("lonely").cpu("4").gang("g", 2).urgent());

    awaitUnschedulable("lonely");
    assertThat(berth.metric("berth_request_seconds_count", "preempt")).isPositive();
    assertThat(bound().values()).hasSize(2).noneMatch(Pod::isMarkedForDeletion);
  }

  private void awaitEvicted(String... names) {
    Await.eventually(() -> assertThat(kubelet.evicted()).containsExactlyInAnyOrder(names));
  }
}
