package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

final class WaitingTest extends ClusterTestBase {
  @Test
  void waitingPods_causeNoRetryLoop_andStillSayWhy() {
    create(node("a").gpus(8), node("b").gpus(8), node("c").gpus(8));
    Berth berth = shippedPair().berth();
    // Pods of lower priority on every node are what can make the scheduler's message vary.
    create(pod("minor-0").gpus(6), pod("minor-1").gpus(6), pod("minor-2").gpus(6));
    awaitBound("minor-0", "minor-1", "minor-2");

    create(
        pod("no-room").gpus(4).ownedBy("batch/v1", "Job", "train"),
        pod("too-big").gpus(9).urgent(),
        pod("lonely").gpus(1).gang("g", 2).urgent(),
        pod("never-offered").cpu("33"));
    List<String> waiting = List.of("no-room", "too-big", "lonely", "never-offered");
    waiting.forEach(this::awaitUnschedulable);
    awaitEvent("Pod", "no-room", "needs 4", "2 free");
    awaitEvent("Job", "train", "needs 4", "2 free");
    awaitEvent("Pod", "never-offered", "cpu (needs 33,");

    // A loop makes about fifteen calls a second for each pod. One more try each may be on its way.
    double calls = berth.metric("berth_request_seconds_count", "filter");
    assertThat(calls).isPositive();
    Await.throughout(
        Duration.ofSeconds(5),
        () ->
            assertThat(berth.metric("berth_request_seconds_count", "filter") - calls)
                .isLessThanOrEqualTo(waiting.size()));

    assertThat(kubelet.evicted()).isEmpty();
    assertThat(berth.get("/explain?pod=" + namespace + "/no-room").body())
        .contains("INSUFFICIENT", "needs 4");
  }

  @Test
  void gatedPod_staysGatedOverQuota_andIsLetOutOnlyWithinDemand() {
    create(node("a").gpus(8));
    Berth berth =
        startPair(Pair.Options.shipped().withPolicy("queues: [{name: team, max: {gpu: 4}}]"))
            .berth();
    create(gated("first", 4));
    awaitBound("first");

    create(gated("second", 4));
    awaitEvent("Pod", "second", "team");
    assertThat(Pods.condition(read("second"), "PodScheduled").map(PodCondition::getReason))
        .contains("SchedulingGated");
    assertThat(demand(berth)).isEmpty();

    remove("first");
    awaitBound("second");

    // With a larger quota, only room is lacking, and an autoscaler should see that.
    create(gated("third", 8));
    awaitEvent("Pod", "third", "team");
    berth.writePolicy("queues: [{name: team, max: {gpu: 16}}]");
    awaitUnschedulable("third");
    assertThat(demand(berth)).containsExactly(namespace + "/third");
  }

  private static TestPod gated(String name, int cards) {
    return pod(name)
        .gpus(cards)
        .annotate("berth.dev/queue", "team")
        .spec("schedulingGates: [{name: berth.dev/quota}]");
  }

  private String[] demand(Berth berth) {
    KubernetesSerialization json = client.getKubernetesSerialization();
    Map<?, ?> demand = json.unmarshal(berth.get("/demand").body(), Map.class);
    return json.convertValue(demand.get("pods"), String[].class);
  }
}
