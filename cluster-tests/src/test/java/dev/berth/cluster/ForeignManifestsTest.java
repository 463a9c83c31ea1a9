package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Manifests written for other schedulers, with only {@code schedulerName} changed. */
final class ForeignManifestsTest extends ClusterTestBase {
  private static final String HIVED = "hivedscheduler.microsoft.com/";

  @Test
  void leaderWorkerSetsLabels_makeAGang() {
    String prefix = "leaderworkerset.sigs.k8s.io/";
    showGangOfThree(
        index ->
            pod(index == 0 ? "llm-0" : "llm-0-" + index)
                .annotate(prefix + "size", "3")
                .label(prefix + "name", "llm")
                .label(prefix + "group-index", "0")
                .label(prefix + "worker-index", Integer.toString(index)));
  }

  @Test
  void kueuesPodGroup_makesAGang() {
    showGangOfThree(
        index ->
            pod("member-" + index)
                .label("kueue.x-k8s.io/pod-group-name", "g")
                .annotate("kueue.x-k8s.io/pod-group-total-count", "3"));
  }

  private void showGangOfThree(IntFunction<TestPod> member) {
    createNodes("a", 2);
    shippedPair();

    IntStream.range(0, 3).forEach(i -> create(member.apply(i).gpus(8).label("app", "g")));
    awaitWaiting("g", 3, "2/3 members fit");
    assertThat(kubelet.everBound("g")).isEmpty();

    createNodes("b", 1);
    awaitRunning("g", 3);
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
