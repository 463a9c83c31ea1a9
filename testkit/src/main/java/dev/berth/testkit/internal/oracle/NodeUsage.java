package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Device;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What some placements take of a node, added up afresh for each question. */
public record NodeUsage(Node node, List<Placement> held) {
  /** The resources that the node or its pods list, other than cards. */
  public List<Resource> resources() {
    return Stream.concat(Stream.of(node.allocatable()), held.stream().map(p -> p.pod().requests()))
        .flatMap(amounts -> amounts.names().stream())
        .filter(resource -> !resource.equals(Resource.GPU))
        .distinct()
        .toList();
  }

  public long used(Resource resource) {
    return held.stream().mapToLong(p -> p.pod().requests().get(resource)).reduce(0, NodeUsage::sum);
  }

  public long free(Resource resource) {
    boolean limitless =
        !node.allocatable().has(resource) && (node.unlimited() || resource.equals(Resource.PODS));
    return limitless
        ? Resources.MAX
        : Math.max(0, node.allocatable().get(resource) - used(resource));
  }

  public boolean isIdle(Gpu gpu) {
    List<Device.Kind> listed = listedKinds(gpu);
    return gpu.healthy()
        && claimsOn(gpu).isEmpty()
        && partsOf(gpu).isEmpty()
        && (listed.isEmpty() || listed.contains(Device.Kind.CARD));
  }

  public long usedShare(Gpu gpu) {
    return claimsOn(gpu).stream().mapToLong(GpuClaim::share).sum()
        + partsOf(gpu).stream().mapToLong(Device::gpuShare).sum();
  }

  public long freeShare(Gpu gpu) {
    return gpu.healthy() ? Math.max(0, Gpu.WHOLE - usedShare(gpu)) : 0;
  }

  long partitionedShare(Gpu gpu) {
    return partsOf(gpu).stream()
        .filter(part -> part.kind() == Device.Kind.PARTITION)
        .mapToLong(Device::gpuShare)
        .sum();
  }

  boolean hasMoreThanPartitions(Gpu gpu) {
    return !claimsOn(gpu).isEmpty() || usedShare(gpu) > partitionedShare(gpu);
  }

  /** What the pods' claims and devices on a card cost in quotas. */
  long cost(Gpu gpu) {
    return claimsOn(gpu).stream().mapToLong(claim -> claim.costOn(gpu)).sum()
        + partsOf(gpu).stream().mapToLong(Device::gpuShare).sum();
  }

  /** What all the node's cards cost the pods. */
  public long cost() {
    return node.gpus().stream().mapToLong(this::cost).sum();
  }

  public long freeMemory(Gpu gpu) {
    long used =
        claimsOn(gpu).stream().mapToLong(claim -> memoryOf(claim, gpu)).reduce(0, NodeUsage::sum);
    return gpu.healthy() ? Math.max(0, gpu.memory() - used) : 0;
  }

  /** Whether the card takes all these claims of one pod on top of what it holds. */
  public boolean takes(Gpu gpu, List<GpuClaim> claims) {
    return gpu.healthy()
        && partitionedShare(gpu) == 0
        && !listedKinds(gpu).equals(List.of(Device.Kind.PARTITION))
        && claims.stream().allMatch(claim -> claim.accepts(gpu))
        && (claims.stream().noneMatch(GpuClaim::isWhole) || (isIdle(gpu) && claims.size() == 1))
        && claims.stream().mapToLong(GpuClaim::share).sum() <= freeShare(gpu)
        && claims.stream().mapToLong(GpuClaim::memory).reduce(0, NodeUsage::sum) <= freeMemory(gpu);
  }

  /** It leaves out the claims that only stand for a device request. */
  static List<GpuClaim> claimsOn(int card, Pod pod, List<GpuSet> gpusByClaim) {
    return IntStream.range(0, gpusByClaim.size())
        .filter(i -> gpusByClaim.get(i).contains(card))
        .mapToObj(pod.gpuClaims()::get)
        .filter(claim -> claim.deviceRequest().isEmpty())
        .toList();
  }

  /** A device that is the whole card counts as a claim for it. */
  private List<GpuClaim> claimsOn(Gpu gpu) {
    List<GpuClaim> claims = new ArrayList<>();
    held.forEach(p -> claims.addAll(claimsOn(gpu.index(), p.pod(), p.gpusByClaim())));
    devicesOf(gpu).stream()
        .filter(device -> device.kind() == Device.Kind.CARD)
        .forEach(device -> claims.add(GpuClaim.whole(1)));
    return claims;
  }

  private List<Device> partsOf(Gpu gpu) {
    List<Device> parts = devicesOf(gpu);
    parts.removeIf(device -> device.kind() == Device.Kind.CARD);
    return parts;
  }

  private List<Device> devicesOf(Gpu gpu) {
    List<Device> devices = new ArrayList<>();
    held.forEach(p -> devices.addAll(DeviceRules.occupiedBy(p)));
    devices.removeIf(device -> device.gpu().orElse(-1) != gpu.index());
    return devices;
  }

  private List<Device.Kind> listedKinds(Gpu gpu) {
    return node.devices().stream()
        .filter(device -> device.gpu().orElse(-1) == gpu.index())
        .map(Device::kind)
        .distinct()
        .toList();
  }

  private static long memoryOf(GpuClaim claim, Gpu gpu) {
    return claim.isWhole() ? gpu.memory() : claim.memory();
  }

  private static long sum(long a, long b) {
    return Math.min(Resources.MAX, a + b);
  }
}
