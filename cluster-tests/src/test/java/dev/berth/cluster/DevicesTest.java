package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Berth allocates ResourceClaims, which the real controller makes and clears. */
class DevicesTest extends DeviceTestBase {
  private void createNode(String name, int cards) {
    String devices =
        IntStream.range(0, cards)
            .mapToObj("{name: gpu-%d, attributes: {productName: {string: A100}}}"::formatted)
            .collect(Collectors.joining(", "));
    createSlice(GPU, name, "devices: [" + devices + "]");
    create(node(name));
  }

  private static TestPod claiming(String name, String template) {
    return pod(name)
        .label("app", name.replaceFirst("-\\d+$", ""))
        .spec(
            "resourceClaims: [{name: devices, resourceClaimTemplateName: %s}]".formatted(template));
  }

  private void createGang(String name, int size, String template) {
    IntStream.range(0, size)
        .forEach(i -> create(claiming(name + "-" + i, template).gang(name, size)));
  }

  /** The devices of the claims that are reserved for a pod, and for it alone. */
  private List<String> devicesOf(Pod pod) {
    return claims().stream()
        .filter(
            claim ->
                claim.getStatus().getReservedFor().stream()
                    .map(it -> it.getUid())
                    .toList()
                    .equals(List.of(pod.getMetadata().getUid())))
        .flatMap(claim -> results(claim).stream())
        .map(DeviceTestBase::deviceOf)
        .toList();
  }

  private List<ResourceClaim> allocated() {
    return claims().stream().filter(claim -> !results(claim).isEmpty()).toList();
  }

  @Test
  void claimedCardAndClaimedNic_areAllocatedAndReserved_andFreedWhenThePodEnds() {
    shippedPair();
    createNode("n", 1);
    createSlice(NIC, "n", "devices: [{name: port}]");
    createTemplate("card", GPU, 1);
    createTemplate("nic", NIC, 1);
    create(claiming("card", "card"), claiming("nic", "nic"));
    Pod first = awaitRunning("card", 1).get(0);
    assertThat(devicesOf(first)).containsExactly(GPU + "/n/gpu-0");
    assertThat(devicesOf(awaitRunning("nic", 1).get(0))).containsExactly(NIC + "/n/port");

    create(claiming("next", "card"));
    awaitWaiting("next", 1, "DEVICES_IN_USE");
    kubelet.exit(first, 0);
    assertThat(devicesOf(awaitRunning("next", 1).get(0))).containsExactly(GPU + "/n/gpu-0");
  }

  @Test
  void gang_getsAllItsClaimsOrNone() {
    shippedPair();
    createNode("a", 4);
    createTemplate("two", GPU, 2);
    createGang("train", 4, "two");
    awaitWaiting("train", 4, "devices/r");
    assertThat(allocated()).isEmpty();

    createNode("b", 4);
    assertThat(awaitRunning("train", 4))
        .allSatisfy(
            pod ->
                assertThat(devicesOf(pod))
                    .hasSize(2)
                    .allMatch(device -> device.contains("/" + Pods.node(pod) + "/")));
  }

  @Test
  void gangThatSharesAClaim_runsWhereItIs() {
    shippedPair();
    Stream.of("a", "b").forEach(name -> createNode(name, 1));
    createClaim("common", "requests: [{name: r, exactly: {deviceClassName: %s}}]".formatted(GPU));
    IntStream.range(0, 6)
        .forEach(
            i ->
                create(
                    pod("s" + i)
                        .label("app", "s")
                        .gang("s", 6)
                        .spec("resourceClaims: [{name: c, resourceClaimName: common}]")));
    List<Pod> pods = awaitRunning("s", 6);
    ResourceClaim claim = claims().get(0);
    assertThat(pods.stream().map(Pods::node)).containsOnly(results(claim).get(0).getPool());
    assertThat(claim.getStatus().getReservedFor()).hasSize(6);
  }

  @Test
  void preemptionForAClaim_evictsOnlyWhatItNeeds_andGetsTheVictimsCard() {
    shippedPair();
    createNode("n", 2);
    createTemplate("card", GPU, 1);
    create(claiming("low-0", "card"), claiming("low-1", "card"));
    Map<String, List<String>> cards =
        awaitRunning("low", 2).stream().collect(Collectors.toMap(Pods::name, this::devicesOf));
    create(claiming("urgent", "card").urgent());
    Pod urgent = awaitRunning("urgent", 1).get(0);
    assertThat(kubelet.evicted())
        .singleElement()
        .satisfies(victim -> assertThat(devicesOf(urgent)).isEqualTo(cards.get(victim)));
  }

  @Test
  void claimOfTwoCards_getsALinkedPair() {
    createNode("n", 4);
    startPair(
        Pair.Options.shipped()
            .withPolicy(
                """
        cells:
          fromNodes:
            nvidiaSmi:
              A100: |
                GPU0 GPU1 GPU2 GPU3
                GPU0 X   SYS SYS NV4
                GPU1 SYS X   NV4 SYS
                GPU2 SYS NV4 X   SYS
                GPU3 NV4 SYS SYS X
        """));
    createTemplate("one", GPU, 1);
    createTemplate("two", GPU, 2);
    create(claiming("single", "one"));
    awaitRunning("single", 1);
    create(claiming("pair", "two"));
    assertThat(Set.copyOf(devicesOf(awaitRunning("pair", 1).get(0))))
        .isIn(
            Set.of(GPU + "/n/gpu-0", GPU + "/n/gpu-3"), Set.of(GPU + "/n/gpu-1", GPU + "/n/gpu-2"));
  }

  @Test
  void cardThatARuleTaints_isAllocatedOnlyOnceTheRuleHasGone() {
    createTaintRule("ill", "deviceClassName: %s, device: gpu-0".formatted(GPU), "ill");
    shippedPair();
    createNode("n", 2);
    createTemplate("card", GPU, 1);
    create(claiming("first", "card"));
    assertThat(devicesOf(awaitRunning("first", 1).get(0))).containsExactly(GPU + "/n/gpu-1");
    create(claiming("next", "card"));
    awaitWaiting("next", 1, "DEVICES_IN_USE");
    deleteTaintRules();
    assertThat(devicesOf(awaitRunning("next", 1).get(0))).containsExactly(GPU + "/n/gpu-0");
  }

  @Test
  void extendedResourceOfTheStockScheduler_takesOneCard() {
    post("deviceclasses", "extended", "extendedResourceName: nvidia.com/gpu");
    createNode("n", 2);
    createTemplate("card", GPU, 1);
    create(
        pod("stock")
            .label("app", "stock")
            .gpus(1)
            .spec(spec -> spec.setSchedulerName("default-scheduler")));
    Child stock = KubeScheduler.startDefault("--feature-gates=DRAExtendedResource=true");
    try {
      stock.await("the pod is bound", () -> bound().containsKey("stock"));
    } finally {
      stock.kill();
    }
    shippedPair();
    create(claiming("first", "card"));
    awaitRunning("first", 1);
    create(claiming("next", "card"));
    awaitWaiting("next", 1, "DEVICES_IN_USE");
  }

  @Test
  void killedWhileAllocating_finishesWhatItCan_andReleasesTheRest() {
    createNode("a", 4);
    createNode("b", 1);
    createTemplate("card", GPU, 1);
    Berth berth = startPair(Pair.Options.shipped()).berth();
    // This holds it where a kill does the most harm: claims are written, and no pod is bound.
    AdmissionRule rule =
        new AdmissionRule(
            namespace,
            """
            request.kind.kind == "Binding" && request.name != "the-end"
            || request.kind.kind == "ResourceClaim" && !has(object.status.allocation)""");
    create(claiming("stuck", "card").onlyOn(TestNode.HOSTNAME, "b"));
    IntStream.range(0, 4)
        .forEach(
            i ->
                create(
                    claiming("train-" + i, "card")
                        .gang("train", 4)
                        .onlyOn(TestNode.HOSTNAME, "a")));
    Await.eventually(
        () ->
            assertThat(allocated().stream().map(claim -> results(claim).get(0).getPool()))
                .contains("a", "b"));
    berth.kill();
    Map<String, List<String>> written =
        pods("train").stream().collect(Collectors.toMap(Pods::name, this::devicesOf));
    assertThat(bound()).isEmpty();

    rule.lift();
    plane.kubectl("cordon", "b");
    berth.start();
    for (Pod pod : awaitRunning("train", 4)) {
      assertThat(devicesOf(pod)).hasSize(1).containsAll(written.get(Pods.name(pod)));
    }
    Await.eventually(() -> assertThat(allocated()).hasSize(4));
  }

  @Test
  void stockPluginLeftOn_getsNoDeviceBookedTwice() {
    createNode("n", 4);
    createTemplate("card", GPU, 1);
    startPair(
        Pair.Options.shipped()
            .withScheduler("disabled: [{name: DynamicResources}]", "disabled: []"));
    createGang("train", 4, "card");
    assertThat(awaitRunning("train", 4).stream().flatMap(pod -> devicesOf(pod).stream()))
        .hasSize(4)
        .doesNotHaveDuplicates();
  }
}
