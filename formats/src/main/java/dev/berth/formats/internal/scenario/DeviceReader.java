package dev.berth.formats.internal.scenario;

import com.google.common.collect.ImmutableMap;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.formats.internal.tree.Value;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads a node's devices and counters, and a pod's claims for them. */
final class DeviceReader {
  private static final int MAX_ENTRIES = 64;
  private static final Resource UNITS = Resource.of("amount");

  private enum Wanted {
    OTHERS,
    CARDS,
    CARD_PARTS,
    ANY
  }

  private static final Map<String, Wanted> WANTED =
      ImmutableMap.of(
          "others",
          Wanted.OTHERS,
          "cards",
          Wanted.CARDS,
          "cardParts",
          Wanted.CARD_PARTS,
          "any",
          Wanted.ANY);

  private DeviceReader() {}

  /** Call once the node has its cards. */
  static void addDevices(Value entry, Node.Builder node) {
    Value counters = entry.get("counters");
    amounts(counters).forEach(node::counter);
    if (!entry.get("devices").present()) {
      return;
    }
    List<Gpu> cards = node.build().gpus();
    Set<String> names = new HashSet<>();
    for (Value item : entry.get("devices").items()) {
      Device device = onItsCard(item, device(item, counters.keys()), cards);
      if (!names.add(device.name())) {
        throw item.get("name")
            .error("duplicate device \"" + device.name() + "\"; use another name");
      }
      item.checked(() -> node.device(device));
    }
  }

  private static Device device(Value entry, Set<String> counters) {
    entry.only("name", "attributes", "capacities", "consumes", "gpu", "slice", "partition");
    Device device = Device.of(entry.get("name").name());
    for (var attribute : few(entry.get("attributes")).textByKey().entrySet()) {
      device = device.withAttribute(attribute.getKey(), attribute.getValue());
    }
    for (var capacity : amounts(few(entry.get("capacities"))).entrySet()) {
      device = device.withCapacity(capacity.getKey(), capacity.getValue());
    }
    for (var draw : amounts(few(entry.get("consumes"))).entrySet()) {
      if (!counters.contains(draw.getKey())) {
        throw entry
            .get("consumes")
            .get(draw.getKey())
            .error("is not among the node's counters; add it there");
      }
      device = device.consuming(draw.getKey(), draw.getValue());
    }
    return device;
  }

  private static Device onItsCard(Value entry, Device device, List<Gpu> cards) {
    Value gpu = entry.get("gpu");
    Value slice = entry.get("slice");
    Value partition = entry.get("partition");
    if (!gpu.present() && !slice.present() && !partition.present()) {
      return device;
    }
    int index = gpu.integer(0, Gpu.MAX_PER_NODE - 1);
    if (index >= cards.size()) {
      throw gpu.error(
          "is %s, but the node has %s cards; count them from 0".formatted(index, cards.size()));
    }
    if (cards.get(index).mig()) {
      throw gpu.error(
          "is a card with mig, whose devices Berth lists itself; leave out one of the two");
    }
    if (slice.present() && partition.present()) {
      throw partition.error("stands beside slice; keep one of the two");
    }
    if (slice.present()) {
      return device.asSlice(index, share(slice));
    }
    return partition.present() ? device.asPartition(index, share(partition)) : device.asCard(index);
  }

  static void addClaims(Value member, Pod.Builder pod) {
    member.get("mig").ifPresent(profile -> profile.checked(() -> pod.mig(profile.text())));
    for (Value entry : member.get("claims").items()) {
      entry.checked(() -> pod.deviceClaim(claim(entry)));
    }
  }

  private static DeviceClaim claim(Value entry) {
    Value requests = entry.only("name", "requests", "constraints").get("requests").required();
    if (requests.items().isEmpty()) {
      throw requests.error("is empty; list a request");
    }
    DeviceClaim claim =
        DeviceClaim.of(
            entry.get("name").name(),
            requests.items().stream().map(DeviceReader::request).toArray(DeviceRequest[]::new));
    for (Value constraint : entry.get("constraints").items()) {
      claim = constrained(claim, constraint);
    }
    return claim;
  }

  private static DeviceClaim constrained(DeviceClaim claim, Value entry) {
    Value matching = entry.only("matching", "distinct", "requests").get("matching");
    Value distinct = entry.get("distinct");
    if (matching.present() == distinct.present()) {
      throw entry.error("needs an attribute under either matching or distinct");
    }
    String[] requests = entry.get("requests").texts().toArray(String[]::new);
    return entry.checked(
        () ->
            matching.present()
                ? claim.matching(matching.name(), requests)
                : claim.distinct(distinct.name(), requests));
  }

  private static DeviceRequest request(Value entry) {
    Value alternatives = entry.get("firstAvailable");
    if (!alternatives.present()) {
      return plainRequest(entry);
    }
    String name = entry.only("name", "firstAvailable").get("name").name();
    return entry.checked(
        () ->
            DeviceRequest.firstAvailable(
                name, alternatives.items().stream().map(DeviceReader::plainRequest).toList()));
  }

  private static DeviceRequest plainRequest(Value entry) {
    entry.only(
        "name",
        "of",
        "count",
        "leastShare",
        "all",
        "attributes",
        "matchExpressions",
        "capacities",
        "adminAccess");
    DeviceRequest request =
        entry
            .checked(() -> counted(entry))
            .withSelector(
                RuleReader.selector(entry.get("attributes"), entry.get("matchExpressions")));
    for (var least : amounts(few(entry.get("capacities"))).entrySet()) {
      request = request.withCapacity(least.getKey(), least.getValue());
    }
    request = entry.get("all").flagOr(false) ? request.all() : request;
    return entry.get("adminAccess").flagOr(false) ? request.withAdminAccess() : request;
  }

  private static DeviceRequest counted(Value entry) {
    String name = entry.get("name").name();
    int count = entry.get("count").integerOr(1, 1, DeviceClaim.MAX_DEVICES);
    Wanted wanted =
        entry.get("of").present()
            ? entry.get("of").choice("kind of device", WANTED)
            : Wanted.OTHERS;
    Value leastShare = entry.get("leastShare");
    if (leastShare.present() && wanted != Wanted.CARD_PARTS) {
      throw leastShare.error("is only for parts of cards; add of: cardParts");
    }
    return switch (wanted) {
      case OTHERS -> DeviceRequest.of(name, count);
      case CARDS -> DeviceRequest.cards(name, count);
      case CARD_PARTS -> DeviceRequest.cardParts(name, count, share(leastShare));
      case ANY -> DeviceRequest.any(name, count);
    };
  }

  private static int share(Value part) {
    long share = Amounts.amount(part, Resource.GPU);
    if (share < 1 || share > Gpu.WHOLE) {
      throw part.error("is " + part.text() + "; use a part of one card, from 0.001 to 1");
    }
    return (int) share;
  }

  /** Whole numbers, which may have a suffix as amounts of memory do. */
  private static Map<String, Long> amounts(Value mapping) {
    Map<String, Long> amounts = new LinkedHashMap<>();
    mapping.keys().forEach(key -> amounts.put(key, Amounts.amount(mapping.get(key), UNITS)));
    return amounts;
  }

  private static Value few(Value mapping) {
    if (mapping.keys().size() > MAX_ENTRIES) {
      throw mapping.error(
          "has %s entries; use at most %s".formatted(mapping.keys().size(), MAX_ENTRIES));
    }
    return mapping;
  }
}
