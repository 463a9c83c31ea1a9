package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.core.model.VolumeAffinity;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DeviceSamplesTest {
  static final Node NODE =
      Node.builder("a")
          .gpus(2, "H100")
          .label("zone", "z1")
          .device(Device.of("card1").asCard(1).withAttribute("root", "r1"))
          .device(
              Device.of("spare")
                  .withAttribute("root", "r1")
                  .withAttribute("type", "nic")
                  .withCapacity("speed", 400))
          .device(
              Device.of("nic 0")
                  .withAttribute("root", "r1")
                  .withAttribute("type", "nic")
                  .withCapacity("speed", 400))
          .build();

  static final Pod RUNNING =
      Pod.builder("running")
          .deviceClaim(
              DeviceClaim.of(
                      "io",
                      DeviceRequest.cards("card", 1),
                      DeviceRequest.of("link", 1)
                          .withSelector(Selector.of("type", "nic"))
                          .withCapacity("speed", 100))
                  .matching("root"))
          .volumeAffinity(VolumeAffinity.of(List.of(Selector.of("zone", "z1"))))
          .build();

  static final Pod WAITING =
      Pod.builder("waiting")
          .deviceClaim(
              DeviceClaim.of(
                      "parts",
                      DeviceRequest.firstAvailable(
                          "some",
                          List.of(
                              DeviceRequest.cardParts("halves", 2, 500),
                              DeviceRequest.any("other", 3))),
                      DeviceRequest.of("monitor", 1).all().withAdminAccess())
                  .distinct("root", "some/halves"))
          .volumeAffinity(VolumeAffinity.unavailable("claim data is not bound"))
          .build();

  private final Dispatcher berth = Dispatcher.builder().build();

  DeviceSamplesTest() throws IOException {
    berth.putNode(NODE);
    berth.restore(Files.readAllLines(Samples.v1("state/devices-and-volumes.txt")));
  }

  @Test
  void pods_haveTheirClaimsAndVolumes() {
    assertThat(
            Stream.of("running", "waiting")
                .map(gang -> berth.status(gang).orElseThrow().members().get(0).pod()))
        .containsExactly(RUNNING, WAITING);
  }

  @Test
  void runningPod_keepsItsDevices_thoughOthersComeFirst() {
    assertThat(berth.placement("running").orElseThrow().devices())
        .map(held -> held.request() + "=" + held.device().name())
        .containsExactly("card=card1", "link=nic 0");
  }

  @Test
  void placeholderAndSharedAccess_areKept() throws IOException {
    Dispatcher other = Dispatcher.builder().build();
    other.restore(Files.readAllLines(Samples.v1("state/placeholder-and-shared-access.txt")));
    DeviceClaim shared = DeviceClaim.of("c", DeviceRequest.cards("card", 1).withSharedAccess());
    assertThat(other.status("g").orElseThrow().members())
        .map(member -> member.pod())
        .containsExactly(
            Pod.builder("guest").deviceClaim(shared).build(),
            Pod.builder("taken").placeholder().build());
  }

  @Test
  void sharers_areKept() throws IOException {
    Dispatcher other = Dispatcher.builder().build();
    other.restore(Files.readAllLines(Samples.v1("state/sharers.txt")));
    other.putNode(NODE);
    other.bind(Pod.builder("guest").priority(9).build(), "a");
    other.bind(other.status("g").orElseThrow().members().get(0).pod(), "a");

    DryRun rival = other.dryRun(Gang.of(Pod.builder("rival").gpus(2).priority(5).build()));
    assertThat(rival.evictions()).isEmpty();
    assertThat(rival.status().reasons()).anyMatch(reason -> reason.message().contains("common"));
  }
}
