package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.Placed;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.SearchMode;
import dev.berth.scoring.Scores;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.Statistics;

/** The checks of devices pass what a scheduler decides, and catch what a faulty one could. */
class DeviceInvariantsTest {
  private record Forged(
      Pod pod, List<GpuSet> gpusByClaim, List<AllocatedDevice> devices, long gpuCost)
      implements Placement {
    @Override
    public String node() {
      return "n";
    }

    @Override
    public State state() {
      return State.STARTING;
    }

    @Override
    public GpuSet gpus() {
      return gpusByClaim.isEmpty() ? GpuSet.of() : gpusByClaim.get(0);
    }

    @Override
    public boolean provisional() {
      return false;
    }
  }

  private static final Node NODE =
      Equipment.SOME_MIG.fit(Node.builder("n").gpus(8, "A100").build());
  private static final DeviceRequest NIC =
      DeviceRequest.of("nic", 1).withSelector(Selector.of("type", "nic"));

  private final Scheduler scheduler = Scheduler.builder().build();

  DeviceInvariantsTest() {
    scheduler.putNode(NODE);
  }

  private static Pod claiming(DeviceRequest request) {
    return Pod.builder("p").deviceClaim(DeviceClaim.of("c", request)).build();
  }

  private static AllocatedDevice held(String request, String device) {
    return AllocatedDevice.of(
        "c",
        request,
        NODE.devices().stream().filter(it -> it.name().equals(device)).findAny().orElseThrow());
  }

  private static Forged instance(String profile, int start, int share) {
    Device device =
        Device.of("forged")
            .withAttribute("profile", profile)
            .withAttribute("start", "" + start)
            .asPartition(4, share);
    return new Forged(
        Pod.builder("p").mig(profile).build(),
        List.of(GpuSet.of(4)),
        List.of(AllocatedDevice.of("mig", profile, device)),
        share);
  }

  private Placement place(Pod pod) {
    return ((Placed) scheduler.schedule(pod.withName("other"))).placement();
  }

  private void assertCaught(Placement placement, String fault) {
    assertThatThrownBy(() -> Invariants.assertAllowed(scheduler.snapshot(), placement))
        .isInstanceOf(AssertionError.class)
        .message()
        .containsPattern("breaks \\[.*" + fault);
  }

  @Example
  void deviceThatIsHeld_orMatchesNoSelector_orIsMissing() {
    Placement other = place(claiming(NIC));

    assertCaught(new Forged(claiming(NIC), List.of(), other.devices(), 0), "held twice");
    assertCaught(
        new Forged(claiming(NIC), List.of(), List.of(held("nic", "vf1")), 0), "request nic");
    assertCaught(new Forged(claiming(NIC), List.of(), List.of(), 0), "request nic");
    assertCaught(
        new Forged(
            claiming(NIC.withCapacity("speed", 400)), List.of(), List.of(held("nic", "nic1")), 0),
        "request nic");
    assertCaught(
        new Forged(claiming(NIC.all()), List.of(), List.of(held("nic", "nic1")), 0), "request nic");
  }

  @Example
  void counterThatIsOverdrawn() {
    assertCaught(
        new Forged(
            claiming(DeviceRequest.of("vf", 2)),
            List.of(),
            List.of(held("vf", "vf2"), held("vf", "vf3")),
            0),
        "lanes is overdrawn");
  }

  @Example
  void constraintThatIsNotKept() {
    DeviceClaim claim = DeviceClaim.of("c", DeviceRequest.cards("gpu", 1), NIC);
    List<GpuSet> card = List.of(GpuSet.of(0));

    assertCaught(
        new Forged(
            Pod.builder("p").deviceClaim(claim.matching("pcieRoot")).build(),
            card,
            List.of(held("gpu", "card0"), held("nic", "nic1")),
            1000),
        "constraint on pcieRoot");
    assertCaught(
        new Forged(
            Pod.builder("p").deviceClaim(claim.distinct("pcieRoot")).build(),
            card,
            List.of(held("gpu", "card0"), held("nic", "nic0")),
            1000),
        "constraint on pcieRoot");
  }

  @Example
  void instanceThatOverlaps_orIsOutOfPlace_orCostsTooLittle() {
    place(Pod.builder("p").mig("3g.40gb").build());
    Forged right = instance("2g.20gb", 0, 285);

    Invariants.assertAllowed(scheduler.snapshot(), right);
    assertCaught(instance("2g.20gb", 4, 285), "overlaps");
    assertCaught(instance("2g.20gb", 1, 285), "node lacks");
    assertCaught(new Forged(right.pod, right.gpusByClaim, right.devices, 142), "cost 285");
  }

  @Example
  void shareOfAPartitionedCard() {
    place(Pod.builder("p").mig("1g.10gb").build());
    Pod share = Pod.builder("p").gpuClaim(GpuClaim.share(100)).build();

    assertCaught(new Forged(share, List.of(GpuSet.of(4)), List.of(), 100), "serves something else");
  }

  @Provide
  Arbitrary<List<SchedulerEvent>> events() {
    return Generators.events(
        1,
        5,
        DeviceGenerators.nodes(),
        Arbitraries.oneOf(DeviceGenerators.pods(), Generators.pods()));
  }

  @Property(seed = "20", tries = 60)
  void schedulerKeepsTheRules(@ForAll("events") List<SchedulerEvent> events) {
    Scheduler checked =
        Scheduler.builder()
            .profile(Scores.defaultProfile())
            .searchMode(SearchMode.SELF_CHECK)
            .build();
    for (SchedulerEvent event : events) {
      ClusterView before = checked.snapshot();
      if (event.applyTo(checked).orElse(null) instanceof Placed placed
          && before.placement(placed.pod().name()).isEmpty()) {
        Invariants.assertAllowed(before, placed.placement());
        Statistics.collect(!placed.placement().devices().isEmpty());
      }
      Invariants.assertBooksBalance(checked.snapshot());
    }
    Statistics.coverage(devices -> devices.check(true).count(count -> count > 20));
  }

  @Example
  void packing_keepsTheContractWithDevices() {
    PluginContract.ofScore(Scores::packing)
        .withNodes(DeviceGenerators.nodes())
        .withPods(DeviceGenerators.pods())
        .verify();
  }
}
