package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static dev.berth.cluster.Workloads.job;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

final class PolicyTest extends ClusterTestBase {
  @Test
  void changedPolicy_takesEffect_andABadOneLeavesTheOldInForce() {
    create(node("a").gpus(8));
    Berth berth = startPair(Pair.Options.shipped().withPolicy(queueOf(2))).berth();
    create(queued("first"));
    awaitBound("first");

    berth.writePolicy("queues: [{name: team, maximum: {gpu: 8}}]");
    Await.eventually(() -> assertThat(berth.log()).contains("maximum"));
    create(queued("second"));
    assertThat(awaitUnschedulable("second")).contains("its queue is at its maximum");
    assertThat(berth.get("/readyz").status()).isEqualTo(200);

    berth.writePolicy(queueOf(4));
    awaitBound("second");
    assertThat(berth.metric("berth_policy_reloads_total")).isEqualTo(2);
  }

  @Test
  void samplePolicy_keepsAQueueToItsNamespace() {
    create(node("a").gpus(8));
    String policy =
        Disk.edit(Disk.shipped("samples/policy.yaml"), "[research]", "[" + namespace + "]");
    startPair(Pair.Options.shipped().withPolicy(policy));

    create(
        pod("intruder").gpus(1).annotate("berth.dev/queue", "serving"),
        pod("member").gpus(1).annotate("berth.dev/queue", "research"));

    awaitBound("member");
    awaitEvent("Pod", "intruder", "serving", namespace);
    assertThat(bound()).containsOnlyKeys("member");
  }

  @Test
  void podsThatNameNoQueue_countInTheirNamespacesQueue() {
    createNodes("n", 2);
    startPair(
        Pair.Options.shipped()
            .withPolicy(
                "queues: [{name: team, max: {gpu: 8}, namespaces: [%s]}]".formatted(namespace)));
    create(job(2, pod("named").gpus(4).gang("named", 2).annotate("berth.dev/queue", "team")));
    awaitRunning("named", 2);

    create(job(2, pod("unnamed").gpus(4).gang("unnamed", 2)));

    awaitWaiting("unnamed", 2, "team", "maximum");
    assertThat(kubelet.everBound("unnamed")).isEmpty();
  }

  private static String queueOf(int cards) {
    return "queues: [{name: team, max: {gpu: %d}}]".formatted(cards);
  }

  private static TestPod queued(String name) {
    return pod(name).gpus(2).annotate("berth.dev/queue", "team");
  }

  @Test
  void lateDaemonPod_raisesAFinding_untilItGoes() {
    create(node("audited").cpu("64").gpus(8));
    Berth berth =
        startPair(
                Pair.Options.shipped()
                    .withPolicy(
                        """
                        cells:
                          physicalCluster:
                            skuTypes:
                              A100: {gpu: 1, cpu: 8}
                            cellTypes:
                              NODE: {childCellType: A100, childCellNumber: 8, isNodeLevel: true}
                            physicalCells: [{cellType: NODE, cellAddress: audited}]
                          virtualClusters:
                            red: {virtualCells: [{cellType: NODE, cellNumber: 1}]}
                        """))
            .berth();
    catchUp();
    assertThat(berth.metric("berth_audit_stranded_gpus")).isZero();

    create(
        pod("weave")
            .cpu("1500m")
            .ownedBy("apps/v1", "DaemonSet", "weave")
            .spec("schedulerName: default-scheduler")
            .on("audited"));

    awaitEvent("Node", "audited", "cpu");
    assertThat(berth.metric("berth_audit_stranded_gpus", "audited", "cpu")).isEqualTo(1);
    assertThat(berth.get("/audit").body()).contains("\"perGpu\":7812", "red");

    remove("weave");
    awaitEvent("Node", "audited", "again");
    assertThat(berth.metric("berth_audit_stranded_gpus")).isZero();
  }
}
