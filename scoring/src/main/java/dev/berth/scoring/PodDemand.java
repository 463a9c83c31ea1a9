package dev.berth.scoring;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a workload's statistics keep of a pod: cpu and memory, with one claim or none. */
record PodDemand(long cpu, long memory, @Nullable GpuClaim claim) {
  /**
   * Claims that differ only in their number of whole cards add up to one. Any others count as a
   * demand each, with equal parts of the cpu and memory.
   */
  static List<PodDemand> of(Pod pod) {
    long cpu = pod.requests().get(Resource.CPU);
    long memory = pod.requests().get(Resource.MEMORY);
    // Which device request a claim stands for does not tell one shape from another.
    List<GpuClaim> claims =
        pod.deviceClaims().isEmpty()
            ? pod.gpuClaims()
            : pod.gpuClaims().stream().map(claim -> times(claim, claim.count())).toList();
    if (claims.size() <= 1) {
      return List.of(new PodDemand(cpu, memory, claims.isEmpty() ? null : claims.get(0)));
    }
    GpuClaim first = claims.get(0);
    int cards = claims.stream().mapToInt(GpuClaim::count).sum();
    if (first.isWhole()
        && cards <= Gpu.MAX_PER_NODE
        && claims.stream().allMatch(claim -> times(claim, first.count()).equals(first))) {
      return List.of(new PodDemand(cpu, memory, times(first, cards)));
    }
    int parts = claims.size();
    return claims.stream().map(claim -> new PodDemand(cpu / parts, memory / parts, claim)).toList();
  }

  private static GpuClaim times(GpuClaim claim, int cards) {
    return GpuClaim.of(cards, claim.share(), claim.memory()).withModels(claim.models());
  }
}
