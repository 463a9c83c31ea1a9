package dev.berth.kubernetes.internal.dra;

import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Gpu;
import dev.berth.kubernetes.internal.cel.DeviceExpression;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * What a request's selectors find in the whole cluster. An expression does not show whether it asks
 * for cards, but the devices that it selects do. Their kinds are never forgotten, so that a request
 * stays the same while a driver restarts.
 */
final class Census {
  /** Stands for it among what a translation has read. */
  final ObjectKey key;

  private final List<DeviceExpression> expressions;
  private final Set<Device.Kind> kinds = EnumSet.noneOf(Device.Kind.class);
  private int leastShare = Gpu.WHOLE;

  /** By pool, what the selected devices need that Berth lacks. */
  private final Map<String, String> unsupported = new TreeMap<>();

  /** By pool and node. */
  private final Map<String, Map<String, String>> failures = new TreeMap<>();

  Census(List<DeviceExpression> expressions, long serial) {
    this.expressions = expressions;
    key = Kind.RESOURCE_SLICE.key("", "/census/" + serial);
  }

  /** Counts a pool in place of its earlier state, and returns whether that changes anything. */
  boolean count(String name, Pool pool) {
    List<Object> before = summary(name);
    unsupported.remove(name);
    failures.remove(name);
    for (Slice.Entry entry : pool.devices) {
      try {
        if (Selection.selects(expressions, entry.device())) {
          note(name, entry);
        }
      } catch (IllegalArgumentException e) {
        failures
            .computeIfAbsent(name, unused -> new TreeMap<>())
            .putIfAbsent(
                entry.node(), "fails on device " + entry.device().name() + ": " + e.getMessage());
      }
    }
    return !before.equals(summary(name));
  }

  private void note(String pool, Slice.Entry selected) {
    if (selected.unsupported().isEmpty()) {
      kinds.add(selected.device().kind());
      leastShare = Math.min(leastShare, selected.device().gpuShare());
    } else {
      unsupported.putIfAbsent(pool, selected.unsupported());
    }
  }

  private List<Object> summary(String pool) {
    return List.of(
        kinds.size(),
        leastShare,
        unsupported.getOrDefault(pool, ""),
        failures.getOrDefault(pool, Map.of()));
  }

  /** Returns the narrowest request. Until a device is found, only the class's name tells. */
  DeviceRequest request(String name, int count, String className) {
    if (kinds.isEmpty()
        ? className.equals(NvidiaCards.DRIVER)
        : kinds.equals(Set.of(Device.Kind.CARD))) {
      return DeviceRequest.cards(name, count);
    }
    if (Set.of(Device.Kind.OTHER).containsAll(kinds)) {
      return DeviceRequest.of(name, count);
    }
    return kinds.contains(Device.Kind.OTHER)
        ? DeviceRequest.any(name, count)
        : DeviceRequest.cardParts(name, count, leastShare);
  }

  /** What a request needs that Berth lacks, if it cannot do with the other devices. */
  Optional<String> unsupported(boolean takesAll) {
    return takesAll || kinds.isEmpty()
        ? unsupported.values().stream().findFirst()
        : Optional.empty();
  }

  /** Says on which device of these nodes a selector has no answer. */
  Optional<String> failure(Predicate<String> onNode) {
    return failures.values().stream()
        .flatMap(byNode -> byNode.entrySet().stream())
        .filter(each -> onNode.test(each.getKey()))
        .map(Map.Entry::getValue)
        .findFirst();
  }
}
