package dev.berth.testkit;

import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import java.util.List;
import java.util.function.UnaryOperator;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/**
 * jqwik generators of nodes with devices and MIG, and of pods that claim them. Later releases may
 * generate more kinds of values.
 */
public final class DeviceGenerators {
  private static final Selector NIC = Selector.of("type", "nic");
  private static final Selector FUNCTION = Selector.of("type", "vf");

  private static final List<String> PROFILES =
      List.of("1g.10gb", "1g.10gb+me", "1g.20gb", "2g.20gb", "3g.40gb", "4g.40gb", "7g.80gb");

  /** Claims that go beside whatever cards a pod has. */
  private static final List<DeviceClaim> WITHOUT_CARDS =
      List.of(
          DeviceClaim.of("net", nics("nic", 1)),
          DeviceClaim.of("net", nics("nics", 2)).distinct("pcieRoot"),
          DeviceClaim.of("net", nics("nics", 2).withCapacity("speed", 400).all()),
          DeviceClaim.of("net", functions(1)),
          DeviceClaim.of("net", functions(2)),
          DeviceClaim.of(
              "net",
              DeviceRequest.firstAvailable(
                  "link", List.of(nics("fast", 1).withCapacity("speed", 400), functions(1)))),
          DeviceClaim.of("monitor", nics("nics", 1).all().withAdminAccess()),
          DeviceClaim.of("monitor", DeviceRequest.cards("gpu", 1).withAdminAccess()));

  private static final List<DeviceClaim> WITH_CARDS =
      List.of(
          DeviceClaim.of("train", DeviceRequest.cards("gpus", 2), nics("nic", 1))
              .matching("pcieRoot"),
          DeviceClaim.of("train", DeviceRequest.cards("gpu", 1), nics("nic", 1), functions(1))
              .matching("pcieRoot", "gpu", "nic"),
          DeviceClaim.of("train", DeviceRequest.cards("gpus", 2)).distinct("pcieRoot"),
          DeviceClaim.of("train", DeviceRequest.cards("gpus", 4)),
          DeviceClaim.of(
              "train",
              DeviceRequest.firstAvailable(
                  "gpus", List.of(DeviceRequest.cards("two", 2), DeviceRequest.cards("one", 1)))),
          DeviceClaim.of("serve", DeviceRequest.cardParts("part", 1, 250)),
          DeviceClaim.of(
              "serve",
              DeviceRequest.cardParts("parts", 2, 250).withSelector(Selector.of("pcieRoot", "r1"))),
          DeviceClaim.of(
              "serve", DeviceRequest.any("some", 1).withSelector(Selector.of("pcieRoot", "r3"))));

  private DeviceGenerators() {}

  /** Returns {@link Generators#nodes()}, most with NICs, shared counters, MIG or parts of cards. */
  public static Arbitrary<Node> nodes() {
    return Combinators.combine(Arbitraries.of(Equipment.class), Generators.nodes())
        .as(Equipment::fit);
  }

  /**
   * Returns {@link Generators#pods()}, each with claims for the devices of those {@link #nodes}.
   */
  public static Arbitrary<Pod> pods() {
    return Combinators.combine(Generators.pods(), claims())
        .as((pod, claims) -> claims.apply(pod.toBuilder()).build());
  }

  /** Each adds claims to a pod. Those that take cards replace the pod's own. */
  static Arbitrary<UnaryOperator<Pod.Builder>> claims() {
    Arbitrary<String> profiles = Arbitraries.of(PROFILES);
    return Arbitraries.oneOf(
        Arbitraries.of(WITHOUT_CARDS).map(claim -> pod -> pod.deviceClaim(claim)),
        Arbitraries.of(WITH_CARDS).map(claim -> pod -> pod.gpus(0).deviceClaim(claim)),
        profiles.map(profile -> pod -> pod.gpus(0).mig(profile)),
        Combinators.combine(profiles, profiles, Arbitraries.of(0, 0, 1))
            .as((one, other, cards) -> pod -> pod.gpus(cards).mig(one).mig(other)));
  }

  private static DeviceRequest nics(String name, int count) {
    return DeviceRequest.of(name, count).withSelector(NIC);
  }

  private static DeviceRequest functions(int count) {
    return DeviceRequest.of("functions", count).withSelector(FUNCTION);
  }
}
