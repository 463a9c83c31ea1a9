package dev.berth.kubernetes.internal.report;

import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Ints;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.Placement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A pod's MIG instances and other devices, as JSON and as text. */
public final class DeviceViews {
  private record Instance(String profile, int start) {}

  private DeviceViews() {}

  /** {@code mig} is the first instance. If that is all, the list of devices is left out. */
  static void addTo(Map<String, Object> pod, Placement held) {
    held.devices().stream()
        .flatMap(each -> instance(each.device()).stream())
        .findFirst()
        .ifPresent(
            it -> pod.put("mig", ImmutableMap.of("profile", it.profile(), "start", it.start())));
    if (held.devices().size() > (pod.containsKey("mig") ? 1 : 0)) {
      pod.put("devices", held.devices().stream().map(DeviceViews::json).toList());
    }
  }

  private static Map<String, String> json(AllocatedDevice held) {
    return ImmutableMap.of(
        "claim", held.claim(), "request", held.request(), "name", held.device().name());
  }

  /** Such as {@code 3g.40gb at slice 4 of gpu 0} and {@code devices nic0,nic1}. */
  public static List<String> describe(Placement held) {
    List<String> parts = new ArrayList<>();
    List<String> names = new ArrayList<>();
    for (AllocatedDevice each : held.devices()) {
      Device device = each.device();
      instance(device)
          .ifPresentOrElse(
              it ->
                  parts.add(
                      it.profile()
                          + " at slice "
                          + it.start()
                          + " of gpu "
                          + device.gpu().orElseThrow()),
              () -> names.add(device.name()));
    }
    if (!names.isEmpty()) {
      parts.add((names.size() == 1 ? "device " : "devices ") + String.join(",", names));
    }
    return parts;
  }

  private static Optional<Instance> instance(Device device) {
    String profile = device.attributes().get("profile");
    Integer start = Ints.tryParse(device.attributes().getOrDefault("start", ""));
    return device.kind() == Device.Kind.PARTITION && profile != null && start != null
        ? Optional.of(new Instance(profile, start))
        : Optional.empty();
  }
}
