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
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The devices of one allocation.
 *
 * @param occupied those of them that nobody else can have, which leaves out admin access
 * @param shared those of the rest that count in its queue all the same
 * @param guessed the claims for which the pod was reported without devices, so that theirs may move
 */
public record HeldDevices(
    List<AllocatedDevice> all, List<Device> occupied, List<Device> shared, Set<String> guessed) {
  public static final HeldDevices NONE = new HeldDevices(List.of(), List.of(), List.of(), Set.of());

  /** Takes each device as the node now has it. One that it lacks stays as it was. */
  public static HeldDevices of(
      Pod pod, NodeState node, List<AllocatedDevice> named, Set<String> guessed) {
    if (named.isEmpty() && guessed.isEmpty()) {
      return NONE;
    }
    DeviceTable table = node.inventory().table();
    List<AllocatedDevice> all = new ArrayList<>(named.size());
    List<Device> occupied = new ArrayList<>(named.size());
    List<Device> shared = new ArrayList<>(0);
    for (AllocatedDevice each : named) {
      int at = table.positionOf(each.device().name());
      Device device = at < 0 ? each.device() : table.device(at);
      all.add(
          device.equals(each.device())
              ? each
              : AllocatedDevice.of(each.claim(), each.request(), device));
      DeviceRequest request = requestOf(pod, each);
      if (request == null || !request.adminAccess()) {
        occupied.add(device);
      } else if (request.charged()) {
        shared.add(device);
      }
    }
    return new HeldDevices(
        List.copyOf(all), List.copyOf(occupied), List.copyOf(shared), Set.copyOf(guessed));
  }

  private static @Nullable DeviceRequest requestOf(Pod pod, AllocatedDevice held) {
    for (DeviceClaim claim : pod.deviceClaims()) {
      for (DeviceRequest request :
          claim.name().equals(held.claim()) ? claim.requests() : List.<DeviceRequest>of()) {
        if (request.name().equals(held.request())) {
          return request;
        }
        for (DeviceRequest option : request.alternatives()) {
          if (held.request().equals(request.name() + "/" + option.name())) {
            return option;
          }
        }
      }
    }
    return null;
  }

  /** Those that are not guessed. */
  public List<AllocatedDevice> known() {
    return guessed.isEmpty()
        ? all
        : all.stream().filter(held -> !guessed.contains(held.claim())).toList();
  }

  public long cards() {
    long bits = 0;
    for (int i = 0; i < occupied.size(); i++) {
      bits |= occupied.get(i).gpu().isPresent() ? 1L << occupied.get(i).gpu().getAsInt() : 0;
    }
    return bits;
  }

  long gpuCost() {
    return shareOf(occupied);
  }

  /** The thousandths of cards that they count for in a queue. */
  public long queueCost() {
    return shareOf(occupied) + shareOf(shared);
  }

  static long shareOf(List<Device> devices) {
    long sum = 0;
    for (int i = 0; i < devices.size(); i++) {
      sum += devices.get(i).gpuShare();
    }
    return sum;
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
