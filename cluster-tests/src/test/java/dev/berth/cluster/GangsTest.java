package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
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
    List<Job> jobs =
        client
            .resourceList(Disk.shipped("samples/gang.yaml"))
            .inNamespace(namespace)
            .create()
            .stream()
            .map(Job.class::cast)
            .toList();

    // No Job controller runs here.
    createPod(jobs.get(0), "launcher");
    createPod(jobs.get(1), "worker-0");
    assertThat(awaitUnschedulable("launcher")).contains("waiting for the rest of its gang");
    assertThat(awaitUnschedulable("worker-0")).contains("waiting for the rest of its gang");

    createPod(jobs.get(1), "worker-1");
    List<Pod> minimum = awaitBound("launcher", "worker-0", "worker-1");
    assertThat(minimum).map(pod -> Pods.cards(pod).size()).containsExactly(0, 4, 4);

    createPod(jobs.get(1), "worker-2");
    createPod(jobs.get(1), "worker-3");
    awaitUnschedulable("worker-2");
    awaitUnschedulable("worker-3");

    create(node("b").gpus(8));
    assertThat(awaitBound("worker-2", "worker-3")).map(Pods::node).containsOnly("b");
    assertThat(bound().values()).flatMap(Pods::cards).hasSize(16).doesNotHaveDuplicates();
  }

  private void createPod(Job job, String name) {
    TestPod pod = pod(name);
    job.getSpec().getTemplate().getMetadata().getAnnotations().forEach(pod::annotate);
    pod.build().setSpec(job.getSpec().getTemplate().getSpec());
    create(pod);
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
    refuseToBind("stuck");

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
    refuseToBind("stuck");
    create(pod("free").gpus(4).gang("g", 2), pod("stuck").gpus(4).gang("g", 2));
    awaitBound("free");
    Await.until("a bind fails", () -> berth.metric("berth_binds_total", "failed") > failures);
    create(pod("later").gpus(4));
    awaitUnschedulable("later");

    plane.kubectl("delete", "validatingadmissionpolicybinding", namespace);

    awaitBound("stuck");
    assertThat(bound()).containsOnlyKeys("free", "stuck");
  }

  @Test
  void partlyBoundGang_isEvictedAfterTheDeadline() {
    create(node("a").gpus(8));
    refuseToBind("stuck");
    startPair(Pair.Options.shipped().withBerthArguments("--gang-timeout=2s"));

    create(pod("free").gpus(4).gang("g", 2), pod("stuck").gpus(4).gang("g", 2));

    Await.eventually(() -> assertThat(kubelet.evicted()).containsExactly("free"));
    awaitEvent("Pod", "free", "partly bound");
    create(pod("next").gpus(8));
    assertThat(awaitBound("next")).flatMap(Pods::cards).hasSize(8);
  }

  /** Makes the API server refuse one pod's Binding, as an admission rule in a real cluster may. */
  private void refuseToBind(String name) {
    apply(
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: %1$s}
        spec:
          matchConstraints:
            resourceRules:
              - {apiGroups: [""], apiVersions: [v1], resources: [pods/binding], operations: [CREATE]}
          validations:
            - expression: request.namespace != "%1$s" || request.name != "%2$s"
              message: refused by the test
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: %1$s}
        spec: {policyName: %1$s, validationActions: [Deny]}
        """
            .formatted(namespace, name));
    String path = "/api/v1/namespaces/%s/pods/%s/binding?dryRun=All".formatted(namespace, name);
    String binding = "{\"metadata\":{\"name\":\"%s\"},\"target\":{\"name\":\"a\"}}".formatted(name);
    Await.eventually(
        () ->
            assertThatThrownBy(() -> client.raw(path, "POST", binding))
                .hasMessageContaining("refused by the test"));
  }
}
