package dev.berth.core.internal.diagnosis;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.fit.DeviceRoom;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Inventory;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.rules.NodeRules;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.List;
import java.util.stream.Collectors;

/** Says why a pod's device claims do not fit a node. */
final class DeviceDiagnosis {
  private static final Resource DEVICES = Resource.of("devices");

  private DeviceDiagnosis() {}

  static void explain(Pod pod, NodeState node, ReasonCounts tally) {
    Reason unavailable = NodeRules.unavailable(pod);
    if (unavailable != null) {
      tally.add(unavailable, 1);
      return;
    }
    DeviceRoom room = new DeviceRoom(node, NodeRanker.ALL_GPUS);
    for (DeviceClaim claim : pod.deviceClaims()) {
      for (DeviceRequest request : claim.requests()) {
        List<DeviceRequest> options =
            request.alternatives().isEmpty() ? List.of(request) : request.alternatives();
        if (options.stream().allMatch(option -> room.free(option) < room.needed(option))) {
          tally.add(shortOf(claim.name() + "/" + request.name(), options, node, room), 1);
          return;
        }
      }
    }
    String claims =
        pod.deviceClaims().stream().map(DeviceClaim::name).collect(Collectors.joining(", "));
    String attributes =
        pod.deviceClaims().stream()
            .flatMap(claim -> claim.constraints().stream())
            .map(it -> (it.distinct() ? "differ in " : "match in ") + it.attribute())
            .distinct()
            .collect(Collectors.joining(" and "));
    String message =
        "with devices free for %s, but none that %s"
            .formatted(claims, attributes.isEmpty() ? "can be had together" : attributes);
    tally.add(Reason.of(ReasonCode.DEVICE_CONSTRAINT, claims, message), 1);
  }

  private static Reason shortOf(
      String request, List<DeviceRequest> options, NodeState node, DeviceRoom room) {
    Inventory inventory = node.inventory();
    for (DeviceRequest option : options) {
      if (inventory.matches(option).devices().length >= room.needed(option)) {
        return Reason.of(ReasonCode.DEVICES_IN_USE, request, "short of devices for " + request)
            .withShortage(new Shortage(DEVICES, room.needed(option), room.free(option)));
      }
    }
    Inventory.Matches first = inventory.matches(options.get(0));
    if (first.anyUnusable()) {
      return Reason.of(
          ReasonCode.NO_SUCH_DEVICES,
          request,
          "with devices for "
              + request
              + ", but not all of them are "
              + options.get(0).usableMeans());
    }
    String message =
        "with too few devices that match "
            + request
            + (first.failure() == null ? "" : ", whose predicate threw " + first.failure());
    return Reason.of(ReasonCode.NO_SUCH_DEVICES, request, message);
  }
}
