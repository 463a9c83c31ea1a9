package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The cards of an allocated claim, for a pod that is charged for them and does not hold them. */
record SharedCards(Set<String> devices) implements Predicate<Device> {
  private static final String REQUEST = "cards";

  /** Empty if it has no card that is listed, and so costs nothing. */
  static Optional<SharedCards> of(Claim claim, Pools pools) {
    Set<String> cards =
        claim.occupied().stream()
            .filter(
                name ->
                    pools
                        .find(name)
                        .filter(it -> it.unsupported().isEmpty() && it.device().gpuShare() > 0)
                        .isPresent())
            .collect(Collectors.toSet());
    return cards.isEmpty() ? Optional.empty() : Optional.of(new SharedCards(cards));
  }

  @Override
  public boolean test(Device device) {
    return devices.contains(device.name());
  }

  DeviceClaim claim(ClaimRef ref) {
    return DeviceClaim.of(
        nameFor(ref), DeviceRequest.any(REQUEST, 1).all().withPredicate(this).withSharedAccess());
  }

  List<AllocatedDevice> allocated(ClaimRef ref) {
    return devices.stream()
        .sorted()
        .map(name -> AllocatedDevice.of(nameFor(ref), REQUEST, Device.of(name)))
        .toList();
  }

  /** Under the claim's own name, a plan for these could be written as its allocation. */
  private static String nameFor(ClaimRef ref) {
    return ref.name() + ".shared";
  }
}
