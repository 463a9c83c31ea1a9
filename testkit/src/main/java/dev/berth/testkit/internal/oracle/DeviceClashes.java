package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds what some placements on one node cannot all have at once. */
public final class DeviceClashes {
  private DeviceClashes() {}

  /** Names what is wrong with a new placement's devices, alone or beside those of the others. */
  public static List<String> of(Placement placed, List<Placement> others, Node node) {
    List<Placement> all = Stream.concat(others.stream(), Stream.of(placed)).toList();
    List<String> broken = new ArrayList<>(among(all, node));
    // Facts may clash among themselves.
    among(others, node).forEach(broken::remove);
    broken.addAll(DeviceRules.brokenBy(placed, node));
    NodeUsage usage = new NodeUsage(node, all);
    DeviceRules.occupiedBy(placed).stream()
        .flatMap(device -> DeviceRules.cardOf(node, device).stream())
        .filter(card -> !card.healthy() || usage.usedShare(card) > Gpu.WHOLE)
        .forEach(card -> broken.add("card " + card.index() + " has no room"));
    long cost = new NodeUsage(node, List.of(placed)).cost();
    if (placed.gpuCost() != cost) {
      broken.add("its cards cost " + cost + ", not " + placed.gpuCost());
    }
    return broken;
  }

  public static List<String> among(List<Placement> held, Node node) {
    List<Device> devices =
        held.stream().flatMap(it -> DeviceRules.occupiedBy(it).stream()).toList();
    if (devices.isEmpty()) {
      return List.of();
    }
    List<String> clashes = new ArrayList<>();
    Set<String> names = new HashSet<>();
    List<MigInstance> instances = new ArrayList<>();
    for (Device device : devices) {
      if (!names.add(device.name())) {
        clashes.add(device.name() + " is held twice");
      }
      Optional<MigInstance> instance = MigInstance.of(device, node);
      if (instance.isPresent() && instances.stream().anyMatch(instance.get()::clashesWith)) {
        clashes.add(device.name() + " overlaps another instance");
      }
      instance.ifPresent(instances::add);
    }
    node.counters()
        .forEach(
            (counter, limit) -> {
              if (devices.stream().mapToLong(it -> it.consumes().getOrDefault(counter, 0L)).sum()
                  > limit) {
                clashes.add("counter " + counter + " is overdrawn");
              }
            });
    NodeUsage usage = new NodeUsage(node, held);
    for (Gpu card : node.gpus()) {
      if (usage.partitionedShare(card) > 0 && usage.hasMoreThanPartitions(card)) {
        clashes.add("card " + card.index() + " is partitioned and serves something else");
      }
    }
    return clashes;
  }
}
