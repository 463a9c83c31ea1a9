package dev.berth.gang;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceClaim;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Tries every set of devices for every request. It shares no code with the allocator. */
final class DeviceBruteForce {
  private DeviceBruteForce() {}

  /**
   * Returns each request's name or first possible alternative, or nothing if the claims do not fit.
   */
  static Optional<List<String>> solve(Node node, Set<String> inUse, List<DeviceClaim> claims) {
    List<List<Map.Entry<DeviceClaim, String>>> options = new ArrayList<>();
    for (DeviceClaim claim : claims) {
      for (DeviceRequest request : claim.requests()) {
        options.add(optionsOf(request).keySet().stream().map(it -> Map.entry(claim, it)).toList());
      }
    }
    return Lists.cartesianProduct(options).stream()
        .filter(chosen -> extend(node, inUse, claims, chosen, List.of()))
        .findFirst()
        .map(
            chosen -> chosen.stream().map(it -> it.getKey().name() + "/" + it.getValue()).toList());
  }

  private static Map<String, DeviceRequest> optionsOf(DeviceRequest request) {
    Map<String, DeviceRequest> options = new LinkedHashMap<>();
    request.alternatives().forEach(each -> options.put(request.name() + "/" + each.name(), each));
    return options.isEmpty() ? Map.of(request.name(), request) : options;
  }

  private static DeviceRequest option(DeviceClaim claim, String name) {
    return claim.requests().stream()
        .map(it -> optionsOf(it).get(name))
        .filter(Objects::nonNull)
        .findAny()
        .orElseThrow();
  }

  private static boolean extend(
      Node node,
      Set<String> inUse,
      List<DeviceClaim> claims,
      List<Map.Entry<DeviceClaim, String>> rest,
      List<AllocatedDevice> given) {
    if (!isConsistent(node, inUse, claims, given)) {
      return false;
    }
    if (rest.isEmpty()) {
      return true;
    }
    DeviceClaim claim = rest.get(0).getKey();
    DeviceRequest request = option(claim, rest.get(0).getValue());
    Set<Device> matching = ImmutableSet.copyOf(Iterables.filter(node.devices(), request::accepts));
    if (matching.size() < request.count()) {
      return false;
    }
    for (Set<Device> set :
        Sets.combinations(matching, request.takesAll() ? matching.size() : request.count())) {
      List<AllocatedDevice> more = new ArrayList<>(given);
      set.forEach(
          device -> more.add(AllocatedDevice.of(claim.name(), rest.get(0).getValue(), device)));
      if (extend(node, inUse, claims, rest.subList(1, rest.size()), more)) {
        return true;
      }
    }
    return false;
  }

  /** Whether each request has just what it asks for, and all of it goes together. */
  static boolean isValid(
      Node node, Set<String> inUse, List<DeviceClaim> claims, List<AllocatedDevice> given) {
    for (DeviceClaim claim : claims) {
      for (DeviceRequest request : claim.requests()) {
        List<AllocatedDevice> own =
            given.stream()
                .filter(
                    it ->
                        it.claim().equals(claim.name())
                            && optionsOf(request).containsKey(it.request()))
                .toList();
        if (own.stream().map(AllocatedDevice::request).distinct().count() != 1) {
          return false;
        }
        DeviceRequest option = option(claim, own.get(0).request());
        long wanted =
            option.takesAll()
                ? node.devices().stream().filter(option::accepts).count()
                : option.count();
        if (own.size() != wanted || !Iterables.all(own, it -> option.accepts(it.device()))) {
          return false;
        }
      }
    }
    return isConsistent(node, inUse, claims, given);
  }

  private static boolean isConsistent(
      Node node, Set<String> inUse, List<DeviceClaim> claims, List<AllocatedDevice> given) {
    Set<String> used = new HashSet<>(inUse);
    if (!Iterables.all(given, it -> used.add(it.device().name()))) {
      return false;
    }
    for (Map.Entry<String, Long> counter : node.counters().entrySet()) {
      long drawn =
          node.devices().stream()
              .filter(device -> used.contains(device.name()))
              .mapToLong(device -> device.consumes().getOrDefault(counter.getKey(), 0L))
              .sum();
      if (drawn > counter.getValue()) {
        return false;
      }
    }
    return Iterables.all(
        claims, claim -> Iterables.all(claim.constraints(), it -> holds(claim, it, given)));
  }

  private static boolean holds(
      DeviceClaim claim, DeviceClaim.Constraint constraint, List<AllocatedDevice> given) {
    Set<String> named = constraint.requests();
    List<String> values =
        given.stream()
            .filter(it -> it.claim().equals(claim.name()))
            .filter(
                it ->
                    named.isEmpty()
                        || named.contains(it.request())
                        || named.contains(it.request().split("/", -1)[0]))
            .map(it -> it.device().attributes().getOrDefault(constraint.attribute(), ""))
            .toList();
    long distinct = values.stream().distinct().count();
    return !values.contains("")
        && (constraint.distinct() ? distinct == values.size() : distinct <= 1);
  }
}
