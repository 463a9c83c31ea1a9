package dev.berth.queue;

import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Maximums, where what a pod costs depends on the devices that it gets. */
class DeviceLimitsTest {
  private static final DeviceRequest QUARTER = DeviceRequest.cardParts("part", 1, 250);
  private static final DeviceRequest CARD_OR_PART =
      DeviceRequest.firstAvailable("gpu", List.of(DeviceRequest.cards("card", 1), QUARTER));

  /** The first cards are whole, and the last are in quarters. */
  private static Node node(String name, int whole, int sliced) {
    Node.Builder node = Cluster.node(name, whole + sliced);
    for (int i = 0; i < 4 * sliced; i++) {
      node.device(Device.of("slice" + i).asSlice(whole + i / 4, 250));
    }
    return node.build();
  }

  private static Gang.Builder asking(
      String name, String queue, int members, DeviceRequest request) {
    return Gang.builder(name)
        .queue(queue)
        .members(members, Pod.builder(name).deviceClaim(DeviceClaim.of("c", request)).build());
  }

  private static long used(Cluster cluster) {
    return cluster.usage("q").used().get(Resource.GPU);
  }

  @ParameterizedTest
  @CsvSource({"gpu, true", "gpu, false", "gpu/A100, true", "gpu/A100, false"})
  void pod_getsAPart_onlyOnceAWholeCardIsOverTheMaximum(String resource, boolean oneNode) {
    Cluster cluster = new Cluster(queue("q").max(resource, "1.5"));
    cluster.dispatcher.putNode(node("a", 4, oneNode ? 1 : 0));
    cluster.dispatcher.putNode(node("b", 0, oneNode ? 0 : 1));
    List<Long> usage = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      cluster.submit(asking("p" + i, "q", 1, CARD_OR_PART));
      usage.add(used(cluster));
    }
    assertThat(usage).containsExactly(1000L, 1250L, 1500L, 1500L);
    assertThat(cluster.status("p3").reasons()).map(Reason::code).contains(ReasonCode.QUEUE_LIMIT);
  }

  @Test
  void requestForAnyPart_passesOverThoseThatAreTooLarge() {
    Cluster cluster = new Cluster(queue("q").max("gpu", "0.5"));
    cluster.dispatcher.putNode(node("a", 4, 1));
    cluster.submit(asking("p", "q", 1, QUARTER));
    assertThat(used(cluster)).isEqualTo(250);
  }

  @Test
  void gang_takesParts_ifACardForOneMemberWouldLeaveTooLittle() {
    Cluster cluster = new Cluster(queue("q").max("gpu", "1"));
    cluster.dispatcher.putNode(node("a", 4, 1));
    cluster.submit(asking("g", "q", 3, CARD_OR_PART));
    assertThat(used(cluster)).isEqualTo(750);
  }

  @ParameterizedTest
  @CsvSource({"1, false", "1, true", "6, false", "6, true"})
  void preemptor_evictsForAPart_ifACardIsOverTheMaximum(int sliced, boolean cardIsTaken) {
    Cluster cluster =
        new Cluster(queue("q", 0).guaranteed("gpu", "0.5").max("gpu", "0.5"), queue("other"));
    cluster.dispatcher.putNode(node("b", 0, sliced));
    for (int i = 0; i < 4 * sliced; i++) {
      cluster.submit(asking("small" + i, "other", 1, QUARTER).priority(1));
    }
    cluster.dispatcher.putNode(node("a", 1, 0));
    if (cardIsTaken) {
      cluster.submit(Cluster.job("large", "other", 1));
    }
    cluster.submit(asking("p", "q", 1, CARD_OR_PART).priority(2));
    assertThat(used(cluster)).isEqualTo(250);
    assertThat(cluster.evicted).singleElement().asString().startsWith("small");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gpu", "gpu/A100"})
  void sharedAccess_needsNoFreeCard_butCountsInTheQueue(String resource) {
    Cluster cluster = new Cluster(queue("q").max(resource, "1"), queue("other")).nodes(1, 1);
    cluster.submit(Cluster.job("owner", "other", 1));
    DeviceRequest shared = DeviceRequest.cards("card", 1).withSharedAccess();
    cluster.submit(asking("first", "q", 1, shared));
    cluster.submit(asking("second", "q", 1, shared));
    assertThat(cluster.started).containsExactly("owner", "first");
    cluster.finish("first");
    assertThat(cluster.started).endsWith("second");
  }
}
