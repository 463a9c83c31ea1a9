package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Manifests written for other schedulers, with only {@code schedulerName} changed. */
final class ForeignManifestsTest extends ClusterTestBase {
  private static final String HIVED = "hivedscheduler.microsoft.com/";

  @Test
  void schedulerPluginsPodGroup_makesAGang() {
    showGang(
        "scheduling.x-k8s.io", "v1alpha1", pod -> pod.label("scheduling.x-k8s.io/pod-group", "g"));
  }

  @Test
  void volcanoPodGroup_makesAGang() {
    showGang(
        "scheduling.volcano.sh",
        "v1beta1",
        pod -> pod.annotate("scheduling.k8s.io/group-name", "g"));
  }

  /** The CRD comes after Berth has started, and the PodGroup after its first pod. */
  private void showGang(String group, String version, UnaryOperator<TestPod> join) {
    create(node("a").gpus(8));
    shippedPair();
    apply(
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata:
          name: podgroups.%1$s
          annotations: {api-approved.kubernetes.io: "unapproved, for tests"}
        spec:
          group: %1$s
          scope: Namespaced
          names: {kind: PodGroup, plural: podgroups}
          versions:
            - name: %2$s
              served: true
              storage: true
              schema:
                openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
        """
            .formatted(group, version));
    create(join.apply(pod("first").gpus(4)));
    assertThat(awaitUnschedulable("first")).contains("PodGroup");

    plane.kubectl("wait", "--for=condition=Established", "crd/podgroups." + group);
    client.raw(
        "/apis/%s/%s/namespaces/%s/podgroups".formatted(group, version, namespace),
        "POST",
        """
        {"apiVersion": "%s/%s", "kind": "PodGroup", "metadata": {"name": "g"}, "spec": {"minMember": 2}}
        """
            .formatted(group, version));
    Await.eventually(() -> assertThat(awaitUnschedulable("first")).contains("rest of its gang"));
    awaitEvent("PodGroup", "g", namespace + "/g");

    create(join.apply(pod("second").gpus(4)));
    assertThat(awaitBound("first", "second")).flatMap(Pods::cards).hasSize(8);
  }

  @Test
  void hivedSpec_makesAGangInItsTenantsCells_andGetsItsIsolation() {
    create(node("a").gpus(4), node("b").gpus(4));
    startPair(
        Pair.Options.shipped()
            .withPolicy(
                """
                cells:
                  physicalCluster:
                    cellTypes:
                      PAIR: {childCellType: A100, childCellNumber: 2}
                      NODE: {childCellType: PAIR, childCellNumber: 2, isNodeLevel: true}
                    physicalCells:
                      - {cellType: NODE, cellAddress: a}
                      - {cellType: NODE, cellAddress: b}
                  virtualClusters:
                    red: {virtualCells: [{cellType: NODE, cellNumber: 1}]}
                    blue: {virtualCells: [{cellType: NODE, cellNumber: 1}]}
                """));
    String group = "affinityGroup: {name: g, members: [{podNumber: 2, leafCellNumber: 2}]}";

    create(hived("first", group));
    assertThat(awaitUnschedulable("first")).contains("rest of its gang");
    create(hived("second", group));

    List<Pod> gang = awaitBound("first", "second");
    assertThat(Pods.node(gang.get(0))).isEqualTo(Pods.node(gang.get(1)));
    assertThat(gang)
        .map(pod -> Pods.annotation(pod, HIVED + "pod-leaf-cell-isolation"))
        .containsExactlyInAnyOrder("0,1", "2,3");

    create(hived("beyond-quota", ""));
    assertThat(awaitUnschedulable("beyond-quota")).contains("its tenant's cells are in use");
  }

  private static TestPod hived(String name, String group) {
    return pod(name)
        .asks(HIVED + "pod-scheduling-enable", "1")
        .annotate(
            HIVED + "pod-scheduling-spec",
            "virtualCluster: red\npriority: 10\nleafCellType: A100\nleafCellNumber: 2\n" + group);
  }

  @Test
  void intelRequests_fitCardByCard_andGetTheirCardNames() {
    create(
        node("a")
            .label("gpu.intel.com/cards", "card0.card1")
            .has("gpu.intel.com/i915", "20")
            .has("gpu.intel.com/millicores", "2000")
            .has("gpu.intel.com/memory.max", "32Gi"));
    shippedPair();

    create(intel("first", "10Gi"), intel("second", "10Gi"));
    assertThat(awaitBound("first", "second"))
        .allSatisfy(pod -> assertThat(Pods.annotation(pod, "gas-ts")).matches("\\d{19}"))
        .map(pod -> Pods.annotation(pod, "gas-container-cards"))
        .containsExactlyInAnyOrder("card0", "card1");

    // The node has 12Gi left, but no card has more than 6Gi.
    create(intel("large", "10Gi"), intel("small", "6Gi"));
    awaitBound("small");
    awaitUnschedulable("large");
    assertThat(bound()).doesNotContainKey("large");
  }

  private static TestPod intel(String name, String memory) {
    return pod(name)
        .asks("gpu.intel.com/i915", "1")
        .asks("gpu.intel.com/millicores", "300")
        .asks("gpu.intel.com/memory.max", memory);
  }

  @Test
  void podsThatBerthCannotServe_areRefusedWithTheReason_andStallNobody() {
    create(node("a").gpus(8), node("b").has("amd.com/gpu", "2"));
    shippedPair();

    create(
        pod("typo").gpus(1).gang("g", 1).annotate("berth.dev/min-member", "several"),
        intel("tiles", "1Gi").asks("gpu.intel.com/tiles", "1"),
        pod("amd").asks("amd.com/gpu", "2"));

    assertThat(awaitBound("amd")).flatMap(Pods::cards).containsExactly("b/0", "b/1");
    assertThat(awaitUnschedulable("tiles")).contains("a feature that Berth lacks");
    awaitEvent("Pod", "tiles", "gpu.intel.com/tiles");
    awaitEvent("Pod", "typo", "berth.dev/min-member", "several");
  }
}
