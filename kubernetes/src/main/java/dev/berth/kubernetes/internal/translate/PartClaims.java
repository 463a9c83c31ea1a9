package dev.berth.kubernetes.internal.translate;

import com.google.common.collect.Iterables;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.PlacementRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Turns a pod's requests for time slices and MIG instances into device claims. Which resources
 * count such parts, and how small those are, is learnt from the nodes.
 */
public final class PartClaims {
  /** No claim in a pod's spec can have a dot in its name. */
  public static final String CLAIM = "device.plugin";

  private static final String SLICE = "part";

  /** By resource. It never grows, so that running pods do not change when a node goes. */
  private final Map<String, Integer> leastShares = new HashMap<>();

  /** By node, the resources that count parts there. */
  private final Map<String, Set<String>> byNode = new HashMap<>();

  private final Consumer<ObjectKey> noteRead;

  PartClaims(Consumer<ObjectKey> noteRead) {
    this.noteRead = noteRead;
  }

  private static ObjectKey key(String about) {
    return Kind.JOB.key("", "/parts/" + about);
  }

  /** Returns the keys whose readers must be translated again. */
  public Set<ObjectKey> putNode(Node node) {
    Set<ObjectKey> changed = new HashSet<>();
    Set<String> resources = new HashSet<>(byNode.getOrDefault(node.name(), Set.of()));
    // A leader that starts while a plugin is down must still know what the running pods cost.
    Map<String, Integer> shares =
        new HashMap<>(
            node.gpus().isEmpty() ? DividedCards.sharesByLabels(node.labels()) : Map.of());
    for (Device device : node.devices()) {
      String resource = device.attributes().get(DividedCards.RESOURCE);
      if (resource != null) {
        resources.add(resource);
        shares.merge(resource, device.gpuShare(), Math::min);
      }
    }
    shares.forEach(
        (resource, share) -> {
          if (share < leastShares.getOrDefault(resource, Integer.MAX_VALUE)) {
            leastShares.put(resource, share);
            changed.add(key(resource));
          }
        });
    // While a plugin restarts, its node has no parts and no whole cards either.
    if (node.devices().isEmpty() && !node.gpus().isEmpty()) {
      resources.clear();
    }
    if (!resources.equals(byNode.put(node.name(), Set.copyOf(resources))) && !resources.isEmpty()) {
      changed.add(key(node.name()));
    }
    return changed;
  }

  public void removeNode(String node) {
    byNode.remove(node);
  }

  /**
   * Returns the claim for the parts that a pod asks for, if any. If it has a request named {@code
   * gpu}, that takes the place of the pod's claims for cards.
   *
   * @param cards those claims
   * @param node where it is bound
   * @param recorded the devices in its record
   */
  Optional<DeviceClaim> of(
      Resources requests,
      List<GpuClaim> cards,
      Optional<String> node,
      List<AllocatedDevice> recorded) {
    List<DeviceRequest> parts = new ArrayList<>();
    for (Resource resource : requests.extendedNames()) {
      String name = resource.name();
      int count = (int) Math.min(requests.get(resource), DeviceClaim.MAX_DEVICES);
      if (count > 0 && name.equals(DividedCards.GPU)) {
        if (Iterables.all(cards, GpuClaim::isWhole) && mayGetParts(count, node, recorded)) {
          DeviceRequest whole = DeviceRequest.cards("card", count);
          DeviceRequest part = request(SLICE, name, count);
          parts.add(DeviceRequest.firstAvailable("gpu", List.of(whole, part)));
        }
      } else if (count > 0 && name.startsWith("nvidia.com/") && isDivided(name)) {
        parts.add(request(name.substring(name.indexOf('/') + 1), name, count));
      }
    }
    return parts.isEmpty() || parts.size() > DeviceClaim.MAX_DEVICES
        ? Optional.empty()
        : Optional.of(DeviceClaim.of(CLAIM, parts.toArray(DeviceRequest[]::new)));
  }

  /** Several slices are no more than one, so only a pod that asks for one card may get a slice. */
  private boolean mayGetParts(int count, Optional<String> node, List<AllocatedDevice> recorded) {
    if (node.isEmpty()) {
      return count == 1 && isDivided(DividedCards.GPU);
    }
    if (recorded.stream()
        .anyMatch(held -> held.claim().equals(CLAIM) && held.request().startsWith("gpu/"))) {
      return true;
    }
    Set<String> divided = byNode.get(node.get());
    if (divided == null) {
      noteRead.accept(key(node.get()));
    }
    return divided != null && divided.contains(DividedCards.GPU);
  }

  private boolean isDivided(String resource) {
    noteRead.accept(key(resource));
    return leastShares.containsKey(resource);
  }

  private DeviceRequest request(String name, String resource, int count) {
    noteRead.accept(key(resource));
    return DeviceRequest.cardParts(name, count, leastShares.getOrDefault(resource, 1))
        .withSelector(Selector.of(DividedCards.RESOURCE, resource));
  }

  static boolean replacesCards(DeviceClaim claim) {
    return claim.requests().stream().anyMatch(request -> request.name().equals("gpu"));
  }

  /**
   * The first release took each replica for a card, so its records have replicas' numbers as cards.
   */
  static PlacementRecord migrated(PlacementRecord record) {
    return record.withDevices(
        record.gpusByClaim().stream()
            .flatMap(cards -> cards.toList().stream())
            .map(
                unit ->
                    AllocatedDevice.of(
                        CLAIM,
                        "gpu/" + SLICE,
                        Device.of(DividedCards.nameOf(DividedCards.GPU, unit))))
            .toList());
  }
}
