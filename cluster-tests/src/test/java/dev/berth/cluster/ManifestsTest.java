package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSchedulingGate;
import io.fabric8.kubernetes.api.model.authorization.v1.SubjectAccessReview;
import io.fabric8.kubernetes.api.model.authorization.v1.SubjectAccessReviewBuilder;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code deploy/} does on the real binaries, before Berth itself comes into it. */
final class ManifestsTest extends ClusterTestBase {
  private static final List<String> CARD_RESOURCES =
      List.of(
          "nvidia.com/gpu",
          "amd.com/gpu",
          "gpu.intel.com/i915",
          "gpu.intel.com/xe",
          "gpu.intel.com/millicores",
          "gpu.intel.com/memory.max",
          "gpu.intel.com/tiles",
          "hivedscheduler.microsoft.com/pod-scheduling-enable");

  @Test
  void scheduler_leavesCardsToBerthButChecksCpu_andSendsItEveryPod() throws IOException {
    create(node("big"), node("small").cpu("1"));
    TestPod cards = pod("cards").cpu("2");
    CARD_RESOURCES.forEach(resource -> cards.asks(resource, "64"));
    create(cards, pod("launcher").cpu("1"), pod("other").asks("example.com/fpga", "1"));

    try (RecordingExtender extender = new RecordingExtender()) {
      awaitUnschedulable("cards");
      awaitUnschedulable("launcher");

      assertThat(extender.offered("cards")).containsExactly("big");
      assertThat(extender.offered("launcher")).containsExactlyInAnyOrder("big", "small");
      assertThat(awaitUnschedulable("other")).contains("2 Insufficient example.com/fpga");
      assertThat(extender.schedulerLog()).doesNotContain("forbidden");
    }
  }

  @Test
  void scheduler_preemptsNobodyByItself() throws IOException {
    create(node("a").cpu("4"));
    create(pod("minor").cpu("4").on("a"), pod("major").cpu("4").urgent());

    try (RecordingExtender extender = new RecordingExtender()) {
      assertThat(awaitUnschedulable("major")).contains("Insufficient cpu");

      assertThat(extender.offered("major")).isEmpty();
      assertThat(read("major").getStatus().getNominatedNodeName()).isNull();
      assertThat(read("minor").isMarkedForDeletion()).isFalse();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "create, '', pods/eviction, default, '', true",
    "update, coordination.k8s.io, leases, berth-system, berth, true",
    "update, coordination.k8s.io, leases, kube-system, kube-scheduler, false",
    "update, '', configmaps, berth-system, berth-state, true",
    "update, '', configmaps, berth-system, berth-policy, false",
    "patch, batch, jobs, default, '', false",
    "get, '', secrets, berth-system, '', false",
    "create, '', pods, default, '', false",
    "delete, '', pods, default, '', false",
    "update, '', nodes, '', '', false"
  })
  void serviceAccount_hasOnlyWhatItNeeds(
      String verb, String group, String resource, String space, String name, boolean allowed) {
    List<String> parts = Splitter.on('/').splitToList(resource + "/");
    SubjectAccessReview question =
        new SubjectAccessReviewBuilder()
            .withNewSpec()
            .withUser("system:serviceaccount:berth-system:berth")
            .withGroups("system:serviceaccounts", "system:authenticated")
            .withNewResourceAttributes()
            .withVerb(verb)
            .withGroup(group)
            .withResource(parts.get(0))
            .withSubresource(parts.get(1))
            .withNamespace(space)
            .withName(name)
            .endResourceAttributes()
            .endSpec()
            .build();

    SubjectAccessReview answer = client.authorization().v1().subjectAccessReview().create(question);

    assertThat(answer.getStatus().getAllowed()).isEqualTo(allowed);
  }

  @Test
  void deployment_getsItsPods_whereCriticalOnesNeedAQuota() {
    assertThatThrownBy(
            () -> create(pod("critical").spec("priorityClassName: system-cluster-critical")))
        .hasMessageContaining("insufficient quota");
    var pods = client.pods().inNamespace(ControlPlane.NAMESPACE);

    plane.scaleShippedDeployment(2);
    try {
      Await.eventually(() -> assertThat(pods.list().getItems()).hasSize(2));
    } finally {
      plane.scaleShippedDeployment(0);
      Await.until("they have gone", () -> pods.list().getItems().isEmpty());
    }
  }

  @Test
  void gatePolicy_gatesOnlyBerthsUnboundPodsInLabelledNamespaces() {
    String gated = namespace + "-gated";
    createNamespace(gated, Map.of("berth.dev/gate", "true"));
    apply(Disk.shipped("gate.yaml"));

    Await.eventually(() -> assertThat(gates(gated, pod("a"))).containsExactly("berth.dev/quota"));

    assertThat(gates(gated, pod("a").spec("schedulingGates: [{name: example.com/own}]")))
        .containsExactlyInAnyOrder("example.com/own", "berth.dev/quota");
    assertThat(gates(gated, pod("a").spec("schedulingGates: [{name: berth.dev/quota}]")))
        .containsExactly("berth.dev/quota");
    assertThat(gates(gated, pod("a").spec("schedulerName: default-scheduler"))).isEmpty();
    assertThat(gates(gated, pod("a").on("somewhere"))).isEmpty();
    assertThat(gates(namespace, pod("a"))).isEmpty();
  }

  private List<String> gates(String space, TestPod pod) {
    Pod admitted = client.pods().inNamespace(space).resource(pod.build()).dryRun().create();
    return admitted.getSpec().getSchedulingGates().stream()
        .map(PodSchedulingGate::getName)
        .toList();
  }
}
