package dev.berth.core.internal.ledger;

import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * The devices of one allocation.
 *
 * @param occupied those of them that nobody else can have, which leaves out admin access
 * @param guessed whether the pod was reported without any, so that they may move
 */
public record HeldDevices(List<AllocatedDevice> all, List<Device> occupied, boolean guessed) {
  public static final HeldDevices NONE = new HeldDevices(List.of(), List.of(), false);

  /** Takes each device as the node now has it. One that it lacks stays as it was. */
  public static HeldDevices of(
      Pod pod, NodeState node, List<AllocatedDevice> named, boolean guessed) {
    if (named.isEmpty() && !guessed) {
      return NONE;
    }
    DeviceTable table = node.inventory().table();
    List<AllocatedDevice> all = new ArrayList<>(named.size());
    List<Device> occupied = new ArrayList<>(named.size());
    for (AllocatedDevice each : named) {
      int at = table.positionOf(each.device().name());
      Device device = at < 0 ? each.device() : table.device(at);
      all.add(
          device.equals(each.device())
              ? each
              : AllocatedDevice.of(each.claim(), each.request(), device));
      if (!hasAdminAccess(pod, each)) {
        occupied.add(device);
      }
    }
    return new HeldDevices(List.copyOf(all), List.copyOf(occupied), guessed);
  }

  private static boolean hasAdminAccess(Pod pod, AllocatedDevice held) {
    for (DeviceClaim claim : pod.deviceClaims()) {
      for (DeviceRequest request :
          claim.name().equals(held.claim()) ? claim.requests() : List.<DeviceRequest>of()) {
        if (request.adminAccess() && request.name().equals(held.request())) {
          return true;
        }
        for (DeviceRequest option : request.alternatives()) {
          if (option.adminAccess() && held.request().equals(request.name() + "/" + option.name())) {
            return true;
          }
        }
      }
    }
    return false;
  }

  public long cards() {
    long bits = 0;
    for (int i = 0; i < occupied.size(); i++) {
      bits |= occupied.get(i).gpu().isPresent() ? 1L << occupied.get(i).gpu().getAsInt() : 0;
    }
    return bits;
  }

  long gpuCost() {
    long cost = 0;
    for (int i = 0; i < occupied.size(); i++) {
      cost += occupied.get(i).gpuShare();
    }
    return cost;
  }

  /**
   * Returns the cards of each of a pod's claims. Those that stand for a device request get the
   * cards of its devices, or keep what is given for them where the node lacks those.
   */
  public List<GpuSet> withCardsOfRequests(Pod pod, List<GpuSet> given) {
    if (pod.deviceClaims().isEmpty()) {
      return given;
    }
    List<AllocatedDevice> left = new ArrayList<>(all);
    List<GpuSet> cards = new ArrayList<>();
    for (GpuClaim claim : pod.gpuClaims()) {
      GpuSet stated = cards.size() < given.size() ? given.get(cards.size()) : GpuSet.of();
      GpuSet found = claim.deviceRequest().map(it -> take(left, it, claim.count())).orElse(stated);
      cards.add(found.size() == claim.count() || stated.size() != claim.count() ? found : stated);
    }
    return List.copyOf(cards);
  }

  private static GpuSet take(List<AllocatedDevice> left, String request, int count) {
    long bits = 0;
    for (Iterator<AllocatedDevice> all = left.iterator();
        all.hasNext() && Long.bitCount(bits) < count; ) {
      AllocatedDevice each = all.next();
      if (each.device().gpu().isPresent() && isFor(each, request)) {
        bits |= 1L << each.device().gpu().getAsInt();
        all.remove();
      }
    }
    return GpuSet.ofBits(bits);
  }

  private static boolean isFor(AllocatedDevice held, String request) {
    return (held.claim() + "/" + held.request() + "/").startsWith(request + "/");
  }
}
