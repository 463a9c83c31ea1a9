package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import org.junit.jupiter.api.Test;

/** A node reports no cards for a while when its kubelet or its device plugin restarts. */
final class MissingCardsTest extends ClusterTestBase {
  private static final String POLICY =
      """
      cells:
        fromNodes: {}
        virtualClusters:
          red: {virtualCells: [{cellType: 8xA100, cellNumber: 1}]}
          blue: {virtualCells: [{cellType: 8xA100, cellNumber: 1}]}
      """;

  @Test
  void cardsThatComeBack_costTheirPodNoGuarantee() {
    Berth berth = startWithRedOnNodeA("a", "b", "c");

    reportCards("a", 0);
    makeCellsAgain(berth);
    reportCards("a", 8);
    makeCellsAgain(berth);
    create(ofTenant("blue").onlyOn(TestNode.HOSTNAME, "a"));

    awaitWaiting("blue", 1, "nodes fit");
    assertThat(berth.explain(read("red")).at("/gang/guaranteed").asBoolean()).isTrue();
    assertThat(berth.explain(read("blue")).at("/gang/state").asString()).isEqualTo("waiting");
    assertThat(kubelet.evicted()).isEmpty();
  }

  /** The tenants then own more than the nodes have. */
  @Test
  void restartWhileAnIdleNodeHasNoCards_takesChargeAndEvictsNobody() {
    Berth berth = startWithRedOnNodeA("a", "b");
    berth.terminate();
    reportCards("b", 0);

    berth.start();
    berth.awaitReady();
    create(pod("web").cpu("1"));

    awaitBound("web");
    assertThat(berth.explain(read("red")).at("/gang/guaranteed").asBoolean()).isTrue();
    assertThat(kubelet.evicted()).isEmpty();
  }

  private Berth startWithRedOnNodeA(String... nodes) {
    for (String name : nodes) {
      create(node(name).gpus(8).label("nvidia.com/gpu.product", "A100"));
    }
    Berth berth = startPair(Pair.Options.shipped().withPolicy(POLICY)).berth();
    create(ofTenant("red").onlyOn(TestNode.HOSTNAME, "a"));
    awaitRunning("red", 1);
    return berth;
  }

  private static TestPod ofTenant(String tenant) {
    return pod(tenant).gpus(8).label("app", tenant).annotate("berth.dev/tenant", tenant);
  }

  private void reportCards(String node, int count) {
    Quantity cards = new Quantity(Integer.toString(count));
    client
        .nodes()
        .withName(node)
        .editStatus(
            old ->
                new NodeBuilder(old)
                    .editStatus()
                    .addToCapacity("nvidia.com/gpu", cards)
                    .addToAllocatable("nvidia.com/gpu", cards)
                    .endStatus()
                    .build());
  }

  /** Berth does so by itself within seconds, but a reload of the policy shows when it has. */
  private void makeCellsAgain(Berth berth) {
    catchUp();
    double reloads = berth.metric("berth_policy_reloads_total");
    berth.writePolicy(POLICY + "# " + reloads + "\n");
    Await.until("it reloads", () -> berth.metric("berth_policy_reloads_total") > reloads);
  }
}
