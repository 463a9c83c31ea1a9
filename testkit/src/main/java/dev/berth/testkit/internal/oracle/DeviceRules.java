package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Whether a pod's devices are what its claims ask for. It shares no code with the allocator. */
public final class DeviceRules {
  private DeviceRules() {}

  /** Names the rules that a new placement's devices break on its node. */
  public static List<String> brokenBy(Placement placed, Node node) {
    List<String> broken = new ArrayList<>();
    int expected = 0;
    for (DeviceClaim claim : placed.pod().deviceClaims()) {
      List<AllocatedDevice> held =
          placed.devices().stream().filter(it -> it.claim().equals(claim.name())).toList();
      for (DeviceRequest request : claim.requests()) {
        List<AllocatedDevice> own = held.stream().filter(it -> isFor(it, request.name())).toList();
        expected += own.size();
        if (own.isEmpty() || !meet(own, requestOf(placed, own.get(0)), node)) {
          broken.add("request " + request.name());
        }
      }
      claim.constraints().stream()
          .filter(constraint -> !keep(held, constraint))
          .forEach(constraint -> broken.add("constraint on " + constraint.attribute()));
    }
    if (expected != placed.devices().size()) {
      broken.add("devices that no request asks for");
    }
    if (!placed.devices().stream().allMatch(held -> isOn(node, held.device()))) {
      broken.add("devices that the node lacks");
    }
    return broken;
  }

  /** The devices that nobody else may have, which leaves out those that it only monitors. */
  public static List<Device> occupiedBy(Placement placed) {
    return placed.devices().isEmpty()
        ? List.of()
        : placed.devices().stream()
            .filter(held -> !requestOf(placed, held).adminAccess())
            .map(AllocatedDevice::device)
            .toList();
  }

  /** The request or alternative that a device serves. One that a pod only reports has none. */
  private static DeviceRequest requestOf(Placement placed, AllocatedDevice held) {
    return placed.pod().deviceClaims().stream()
        .filter(claim -> claim.name().equals(held.claim()))
        .flatMap(claim -> claim.requests().stream())
        .flatMap(
            request ->
                request.alternatives().isEmpty()
                    ? Stream.of(request).filter(it -> it.name().equals(held.request()))
                    : request.alternatives().stream()
                        .filter(it -> held.request().equals(request.name() + "/" + it.name())))
        .findFirst()
        .orElseGet(() -> DeviceRequest.any("reported", 1).withSelector(Selector.none()));
  }

  private static boolean isFor(AllocatedDevice held, String request) {
    return held.request().equals(request) || held.request().startsWith(request + "/");
  }

  private static boolean meet(List<AllocatedDevice> held, DeviceRequest request, Node node) {
    List<Device> devices = held.stream().map(AllocatedDevice::device).distinct().toList();
    boolean enough =
        request.takesAll()
            ? devices.size() >= request.count()
                && node.devices().stream()
                    .filter(it -> suits(it, request))
                    .allMatch(devices::contains)
            : devices.size() == request.count();
    return enough
        && devices.size() == held.size()
        && held.stream().map(AllocatedDevice::request).distinct().count() == 1
        && devices.stream().allMatch(device -> suits(device, request));
  }

  private static boolean suits(Device device, DeviceRequest request) {
    return request.kinds().contains(device.kind())
        && device.gpuShare() >= request.leastShare()
        && request.selector().matches(device.attributes())
        && request.capacities().entrySet().stream()
            .allMatch(it -> device.capacities().getOrDefault(it.getKey(), -1L) >= it.getValue())
        && request.predicate().map(it -> it.test(device)).orElse(true);
  }

  private static boolean keep(List<AllocatedDevice> held, DeviceClaim.Constraint constraint) {
    List<Optional<String>> values =
        held.stream()
            .filter(
                it ->
                    constraint.requests().isEmpty()
                        || constraint.requests().stream().anyMatch(name -> isFor(it, name)))
            .map(it -> Optional.ofNullable(it.device().attributes().get(constraint.attribute())))
            .toList();
    long different = values.stream().distinct().count();
    return values.stream().allMatch(Optional::isPresent)
        && (constraint.distinct() ? different == values.size() : different <= 1);
  }

  /** A card for which the node lists nothing is a device by itself, and may have instances. */
  private static boolean isOn(Node node, Device device) {
    return node.devices().contains(device)
        || (node.devices().stream().noneMatch(listed -> listed.gpu().equals(device.gpu()))
            && cardOf(node, device)
                .filter(
                    card ->
                        device.kind() == Device.Kind.CARD
                            || MigInstance.of(device, node)
                                .filter(it -> it.isValid(device))
                                .isPresent())
                .isPresent());
  }

  static Optional<Gpu> cardOf(Node node, Device device) {
    return node.gpus().stream().filter(card -> card.index() == device.gpu().orElse(-1)).findFirst();
  }
}
