package dev.berth.gang;

import static dev.berth.gang.Rig.lone;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Refused;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.CellConfig;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Devices and MIG instances in gangs, preemption, cells and restarts. */
class DevicesTest {
  private static final DeviceClaim PAIR =
      DeviceClaim.of("train", DeviceRequest.cards("gpus", 2), DeviceRequest.of("nic", 1))
          .matching("root");

  /** Eight cards on four PCIe roots, each of which has a NIC. */
  private static Node withNics(String name) {
    Node.Builder node = Rig.node(name, 8).toBuilder();
    for (int card = 0; card < 8; card++) {
      node.device(Device.of("gpu" + card).asCard(card).withAttribute("root", "r" + card / 2));
      node.device(Device.of("nic" + card / 2).withAttribute("root", "r" + card / 2));
    }
    return node.build();
  }

  private static Node mig(String name, int cards) {
    return Node.builder(name).gpus(cards, "A100", "80Gi").mig().build();
  }

  private static Pod claiming(String name, DeviceClaim claim) {
    return Pod.builder(name).deviceClaim(claim).build();
  }

  private static Pod nic(String name, String root) {
    return claiming(
        name,
        DeviceClaim.of("net", DeviceRequest.of("nic", 1).withSelector(Selector.of("root", root))));
  }

  private static Gang.Builder instance(String name, String profile) {
    return lone(Pod.builder(name).mig(profile).build());
  }

  private static List<String> devices(Rig rig, String pod) {
    return rig.placement(pod).devices().stream().map(it -> it.device().name()).toList();
  }

  @Test
  void gang_withOneInstanceTooMany_isRefusedWithoutGivingUp() {
    Pod pod = Pod.builder("p").mig("1g.10gb+me").mig("2g.20gb").build();
    Rig rig = Rig.of(mig("a", 8), mig("b", 8)).run(Gang.builder("g").members(17, pod));

    assertThat(rig.started()).isEmpty();
    assertThat(rig.status("g").reasons())
        .map(Reason::code)
        .doesNotContain(ReasonCode.SEARCH_GAVE_UP);
    assertThat(rig.run(Gang.builder("h").members(16, pod.withName("q"))).started()).hasSize(16);
  }

  @Test
  void cardsAndNic_shareARoot_andTheCardsAreOrdinaryCards() {
    Rig rig = Rig.of(withNics("n")).run(lone(Rig.cards("plain", 1)), lone(nic("net", "r1")));
    rig.run(lone(claiming("p", PAIR)));
    assertThat(devices(rig, "p")).containsExactly("gpu4", "gpu5", "nic2");
    assertThat(rig.placement("p").gpus()).isEqualTo(GpuSet.of(4, 5));
    assertThat(rig.run(lone(Rig.cards("rest", 5))).placement("rest").gpus())
        .isEqualTo(GpuSet.of(1, 2, 3, 6, 7));
  }

  @Test
  void gang_getsAllItsClaimsOrNone() {
    Rig rig = Rig.of(withNics("a"), withNics("b")).run(lone(nic("net", "r0")));
    assertThat(rig.run(Gang.builder("g").members(8, claiming("g", PAIR))).started()).isEmpty();
    assertThat(rig.cause("g").code()).isNotEqualTo(ReasonCode.SEARCH_GAVE_UP);
    assertThat(rig.end("net").started()).hasSize(8);
  }

  @Test
  void preemptor_evictsOnlyThoseOnOneRoot_andWaitsForThem() {
    Rig rig = Rig.of(withNics("n"));
    IntStream.range(0, 8)
        .forEach(i -> rig.run(lone(Rig.cards("card" + i, 1)).priority(i == 0 || i == 7 ? 0 : 1)));
    rig.run(lone(nic("net0", "r0")).priority(5), lone(nic("net3", "r3")));

    assertThat(rig.run(lone(claiming("p", PAIR)).priority(3)).evicted())
        .containsExactlyInAnyOrder("card6", "card7", "net3");
    assertThat(rig.started()).isEmpty();
    assertThat(rig.victimsLeave().started()).containsExactly("p");
  }

  @Test
  void nicAlone_isWorthPreemptingFor() {
    Rig rig = Rig.of(withNics("n")).run(lone(nic("low", "r2")), lone(nic("bystander", "r1")));
    assertThat(rig.run(lone(nic("high", "r2")).priority(1)).evicted()).containsExactly("low");
  }

  @Test
  void laterAlternative_isTakenOnlyIfNoNodeHasAnEarlierOne() {
    Rig rig = Rig.of(Node.builder("slow").device(Device.of("eth")).build(), withNics("fast"));
    DeviceRequest either =
        DeviceRequest.firstAvailable(
            "nic",
            List.of(
                DeviceRequest.of("rdma", 1).withSelector(Selector.of("root", "r0")),
                DeviceRequest.of("any", 1)));
    rig.run(lone(claiming("a", DeviceClaim.of("net", either))))
        .run(lone(claiming("b", DeviceClaim.of("net", either))));
    assertThat(rig.placement("a").devices())
        .map(Object::toString)
        .containsExactly("net/nic/rdma=nic0");
    assertThat(rig.placement("b").devices())
        .map(AllocatedDevice::request)
        .containsExactly("nic/any");
  }

  @Test
  void gang_spreadsOverNodes_ratherThanTakeLaterAlternativesOnOne() {
    Node.Builder slow = Node.builder("slow");
    List.of("eth0", "eth1").forEach(name -> slow.device(Device.of(name)));
    Node.Builder fast = Node.builder("a").device(Device.of("nic").withAttribute("rdma", "yes"));
    Rig rig =
        Rig.of(
            slow.build(),
            fast.build(),
            Node.builder("b").device(Device.of("nic").withAttribute("rdma", "yes")).build());
    DeviceRequest either =
        DeviceRequest.firstAvailable(
            "nic",
            List.of(
                DeviceRequest.of("rdma", 1).withSelector(Selector.of("rdma", "yes")),
                DeviceRequest.of("any", 1)));
    Pod pod = claiming("p", DeviceClaim.of("net", either));

    assertThat(rig.run(Gang.builder("g").members(2, pod)).nodesOf("g")).containsExactly("a", "b");
    assertThat(rig.run(Gang.builder("h").members(2, pod.withName("q"))).nodesOf("h"))
        .containsOnly("slow");
  }

  @Test
  void requestForAll_shunsANodeWithADeviceThatItCannotUse() {
    DeviceRequest all =
        DeviceRequest.of("nics", 1).all(device -> !device.name().equals("nic2"), "cabled");
    Rig rig = Rig.of(withNics("a")).run(lone(claiming("p", DeviceClaim.of("net", all))));
    assertThat(rig.status("p").reasons())
        .anyMatch(it -> it.message().contains("not all of them are cabled"));
    rig.dispatcher.putNode(Node.builder("b").device(Device.of("nic0")).build());
    assertThat(rig.run().started()).containsExactly("p");
  }

  @Test
  void placeholder_takesItsDevices_andNoPodSlot() {
    Rig rig = Rig.of(withNics("n").toBuilder().allocatable(Resource.PODS, 1).build());
    rig.dispatcher.bind(
        Pod.builder("taken").placeholder().build(),
        "n",
        PlacementRecord.of(List.of())
            .withDevices(List.of(AllocatedDevice.of("c", "r", Device.of("nic0")))));
    rig.run(lone(nic("same", "r0")), lone(nic("other", "r1")), lone(nic("third", "r2")));
    assertThat(rig.started()).containsExactly("other");
  }

  @Test
  void recordThatNamesSomeClaimsDevices_keepsThose_whileTheRestAreGuessed() {
    Rig rig = Rig.of(withNics("n"));
    Pod pod =
        Pod.builder("p")
            .deviceClaim(DeviceClaim.of("known", DeviceRequest.of("nic", 1)))
            .deviceClaim(DeviceClaim.of("unknown", DeviceRequest.of("nic", 1)))
            .build();
    rig.dispatcher.bind(
        pod,
        "n",
        PlacementRecord.of(List.of())
            .withDevices(List.of(AllocatedDevice.of("known", "nic", Device.of("nic3")))));
    assertThat(devices(rig, "p")).containsExactly("nic3", "nic0");
    rig.dispatcher.bind(
        nic("other", "r0"),
        "n",
        PlacementRecord.of(List.of())
            .withDevices(List.of(AllocatedDevice.of("net", "nic", Device.of("nic0")))));
    assertThat(devices(rig, "p")).containsExactly("nic3", "nic1");
  }

  @Test
  void adminAccess_takesNothing() {
    Rig rig = Rig.of(withNics("n")).run(lone(Rig.cards("half", 4)));
    rig.run(
        lone(
            claiming(
                "monitor",
                DeviceClaim.of("all", DeviceRequest.cards("gpus", 1).all().withAdminAccess()))));
    assertThat(devices(rig, "monitor")).hasSize(8);
    assertThat(rig.placement("monitor").gpuCost()).isZero();
    assertThat(rig.run(lone(Rig.cards("rest", 4))).started()).hasSize(1);
  }

  @Test
  void oneMoreThanExist_failsWithoutASearch() {
    AtomicInteger asked = new AtomicInteger();
    Node.Builder node = Node.builder("n");
    IntStream.range(0, 31)
        .forEach(i -> node.device(Device.of("d" + i).withAttribute("id", "" + i)));
    Scheduler scheduler = Scheduler.builder().build();
    scheduler.putNode(node.build());
    DeviceRequest half =
        DeviceRequest.of("r", 16).withPredicate(device -> asked.incrementAndGet() > 0);
    Pod pod =
        Pod.builder("p")
            .deviceClaim(DeviceClaim.of("a", half).distinct("id"))
            .deviceClaim(DeviceClaim.of("b", half))
            .build();
    assertThat(((Refused) scheduler.schedule(pod)).neverFits()).isTrue();
    assertThat(asked).hasValue(31);
  }

  @Test
  void reasons_tellMissingFromBusyFromMismatched() {
    Scheduler scheduler = Scheduler.builder().build();
    List.of(Rig.node("bare", 8), withNics("busy"), withNics("mixed")).forEach(scheduler::putNode);
    for (int root = 0; root < 4; root++) {
      scheduler.bind(nic("net" + root, "r" + root), "busy");
      scheduler.bind(Rig.cards("card" + root, 1), "mixed", List.of(GpuSet.of(2 * root)));
    }
    assertThat(((Refused) scheduler.schedule(claiming("p", PAIR))).explain())
        .contains(
            "1 with too few devices that match train/nic",
            "1 short of devices for train/nic (needs 1, has 0 free)",
            "1 with devices free for train, but none that match in root");
  }

  @Test
  void instances_leaveTheLargestProfilesPossible() {
    Rig rig = Rig.of(mig("n", 2)).run(instance("a", "3g.40gb")).run(instance("b", "4g.40gb"));
    assertThat(devices(rig, "a")).containsExactly("gpu-0-mig-3g.40gb-4");
    assertThat(devices(rig, "b")).containsExactly("gpu-0-mig-4g.40gb-0");
    assertThat(devices(rig.run(instance("c", "1g.10gb")), "c"))
        .containsExactly("gpu-1-mig-1g.10gb-6");
    assertThat(rig.placement("a").gpuCost() + rig.placement("b").gpuCost()).isEqualTo(999);
  }

  @Test
  void partitionedCard_isNoWholeOrSharedCardUntilItIsEmpty() {
    Rig rig = Rig.of(mig("n", 1)).run(instance("small", "1g.10gb"));
    assertThat(
            rig.run(lone(Rig.cards("whole", 1)), lone(Pod.builder("share").gpuShare(100).build()))
                .started())
        .isEmpty();
    assertThat(rig.end("small").started()).containsExactly("whole");
    assertThat(rig.end("whole").started()).containsExactly("share");
    assertThat(rig.run(instance("late", "1g.10gb")).started()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "NVIDIA-A100-SXM4-40GB, 0, 1g.5gb, 7",
    "A100, 40Gi, 1g.10gb, 4",
    "A100, 81920Mi, 1g.10gb, 7",
    "NVIDIA-H100-80GB-HBM3, 81559Mi, 2g.20gb, 3",
    "H100, 0, 1g.10gb+me, 1",
    "A30, 24Gi, 1g.6gb, 4",
    "A30, 24Gi, 2g.12gb, 2",
    "A30, 24Gi, 3g.40gb, 0"
  })
  void card_holdsAsManyInstancesAsTheRealOne(
      String model, String memory, String profile, int most) {
    Rig rig = Rig.of(Node.builder("n").gpus(1, model, memory).mig().build());
    assertThat(
            rig.run(
                    Gang.builder("g")
                        .members(9, Pod.builder("p").mig(profile).build())
                        .minMember(1))
                .started())
        .hasSize(most);
  }

  @Test
  void largeInstance_evictsOnlyWhatLiesOnItsSlices() {
    Rig rig = Rig.of(mig("n", 1));
    IntStream.range(0, 7).forEach(i -> rig.run(instance("small" + i, "1g.10gb")));
    assertThat(rig.run(instance("large", "3g.40gb").priority(1)).evicted()).hasSize(3);
    assertThat(devices(rig.victimsLeave(), "large")).containsExactly("gpu-0-mig-3g.40gb-4");
  }

  @Test
  void slices_areSharesOfRealCards_andNoWholeCard() {
    Node.Builder node = Rig.node("n", 2).toBuilder();
    IntStream.range(0, 8).forEach(i -> node.device(Device.of("slice" + i).asSlice(i / 4, 250)));
    Rig rig = Rig.of(node.build());
    assertThat(rig.run(lone(Rig.cards("whole", 1))).started()).isEmpty();
    rig.run(lone(Pod.builder("share").gpuShare(500).build()));
    Pod slice = claiming("s", DeviceClaim.of("gpu", DeviceRequest.cardParts("slice", 1, 250)));
    assertThat(rig.run(Gang.builder("g").members(8, slice).minMember(1)).started()).hasSize(6);
  }

  @Test
  void tenant_getsALinkedPairForAClaim_andTakesItFromABorrower() {
    CellConfig cells = Rig.racks(1, 1).quota("red", "RACK.NODE.SOCKET.PAIR", 1).build();
    Rig rig = new Rig(Dispatcher.builder().cells(cells), List.of(withNics("a0")));
    IntStream.range(0, 8).forEach(i -> rig.run(lone(Rig.cards("borrower" + i, 1))));
    assertThat(rig.run(lone(claiming("p", PAIR)).tenant("red")).evicted()).hasSize(2);
    GpuSet cards = rig.victimsLeave().placement("p").gpus();
    assertThat(cards.toList()).map(card -> card / 2).containsOnly(cards.first() / 2);
    assertThat(rig.status("p").guaranteed()).isTrue();
    assertThat(rig.run(lone(claiming("q", PAIR)).tenant("red")).evicted()).isEmpty();
  }

  @Test
  void record_restoresTheDevices_alsoBeforeTheNodeIsKnown() {
    Pod pod = claiming("p", PAIR);
    Rig before = Rig.of(withNics("n")).run(lone(nic("net", "r0"))).run(lone(pod));
    String text = before.dispatcher.record("p").orElseThrow().encode();
    assertThat(text).contains("gpus=2,3;devices=train:gpus:gpu2|train:gpus:gpu3|train:nic:nic1");

    Rig after = Rig.of();
    after.dispatcher.bind(pod, "n", PlacementRecord.parse(text));
    after.dispatcher.putNode(withNics("n"));
    assertThat(after.placement("p").devices()).isEqualTo(before.placement("p").devices());
    assertThat(after.run(lone(nic("rival", "r1")), lone(Rig.cards("seven", 7))).started())
        .isEmpty();
  }

  @Test
  void devicesThatOthersAllocated_areTaken() {
    Rig rig = Rig.of(withNics("n"));
    Pod foreign = Pod.builder("theirs").kind(Pod.Kind.FOREIGN).build();
    rig.dispatcher.bind(
        foreign,
        "n",
        PlacementRecord.of(List.of())
            .withDevices(List.of(AllocatedDevice.of("c", "r", Device.of("gpu0")))));
    assertThat(rig.run(lone(Rig.cards("all", 8)).priority(9)).started()).isEmpty();
    assertThat(rig.end("theirs").started()).containsExactly("all");
  }

  @Test
  void badInput_namesThePlaceAndTheRemedy() {
    assertThatThrownBy(() -> Pod.builder("p").mig("3g.40GB"))
        .hasMessageContainingAll("\"p\"", "3g.40GB", "3g.40gb");
    assertThatThrownBy(() -> Node.builder("n").gpus(1, "T4").mig())
        .hasMessageContainingAll("\"n\"", "T4", "A100");
    assertThatThrownBy(() -> Node.builder("n").gpus(1, "A100").mig()).hasMessageContaining("40Gi");
    assertThatThrownBy(() -> Node.builder("n").device(Device.of("d").consuming("x", 1)).build())
        .hasMessageContainingAll("\"d\"", "\"x\"");
    assertThatThrownBy(() -> PAIR.matching("root", "gpu"))
        .hasMessageContainingAll("\"gpu\"", "gpus");
    Pod coded =
        claiming("p", DeviceClaim.of("c", DeviceRequest.of("r", 1).withPredicate(device -> true)));
    assertThatThrownBy(() -> Rig.of().dispatcher.create(Gang.of(coded)))
        .hasMessageContaining("withSelector");
  }

  @Test
  void reservationForAllDevices_getsOneThatItsNodeGainsMeanwhile() {
    Dispatcher dispatcher = Dispatcher.builder().build();
    Node.Builder node = Node.builder("a").gpus(1, "A100").device(Device.of("nic0"));
    dispatcher.putNode(node.build());
    dispatcher.bind(Pod.builder("old").gpus(1).build(), "a");
    DeviceClaim all = DeviceClaim.of("net", DeviceRequest.of("nics", 1).all());
    dispatcher.submit(Gang.of(Pod.builder("new").gpus(1).priority(1).deviceClaim(all).build()));
    dispatcher.dispatch(Instant.EPOCH);

    dispatcher.putNode(node.device(Device.of("nic1")).build());
    dispatcher.gone("old");
    dispatcher.dispatch(Instant.EPOCH);

    assertThat(dispatcher.placement("new").orElseThrow().devices()).hasSize(2);
  }
}
