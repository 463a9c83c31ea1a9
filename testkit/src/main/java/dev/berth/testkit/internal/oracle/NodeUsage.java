package dev.berth.testkit.internal.oracle;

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
    return gpu.healthy() && claimsOn(gpu).isEmpty();
  }

  public long freeShare(Gpu gpu) {
    return gpu.healthy()
        ? Math.max(0, Gpu.WHOLE - claimsOn(gpu).stream().mapToLong(GpuClaim::share).sum())
        : 0;
  }

  public long freeMemory(Gpu gpu) {
    long used =
        claimsOn(gpu).stream().mapToLong(claim -> memoryOf(claim, gpu)).reduce(0, NodeUsage::sum);
    return gpu.healthy() ? Math.max(0, gpu.memory() - used) : 0;
  }

  /** Whether the card takes all these claims of one pod on top of what it holds. */
  public boolean takes(Gpu gpu, List<GpuClaim> claims) {
    return gpu.healthy()
        && claims.stream().allMatch(claim -> claim.accepts(gpu))
        && (claims.stream().noneMatch(GpuClaim::isWhole) || (isIdle(gpu) && claims.size() == 1))
        && claims.stream().mapToLong(GpuClaim::share).sum() <= freeShare(gpu)
        && claims.stream().mapToLong(GpuClaim::memory).reduce(0, NodeUsage::sum) <= freeMemory(gpu);
  }

  public static List<GpuClaim> claimsOn(int card, Pod pod, List<GpuSet> gpusByClaim) {
    return IntStream.range(0, gpusByClaim.size())
        .filter(i -> gpusByClaim.get(i).contains(card))
        .mapToObj(pod.gpuClaims()::get)
        .toList();
  }

  private List<GpuClaim> claimsOn(Gpu gpu) {
    List<GpuClaim> claims = new ArrayList<>();
    held.forEach(p -> claims.addAll(claimsOn(gpu.index(), p.pod(), p.gpusByClaim())));
    return claims;
  }

  private static long memoryOf(GpuClaim claim, Gpu gpu) {
    return claim.isWhole() ? gpu.memory() : claim.memory();
  }

  private static long sum(long a, long b) {
    return Math.min(Resources.MAX, a + b);
  }
}
