package dev.berth.scoring;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.Score;

/** The BestFit baseline of Weng et al., "Beware of Fragmentation", USENIX ATC 2023. */
record BestFit(long cpuScale, long gpuScale, boolean whole) implements RoundedScore {
  BestFit {
    if (cpuScale < 1 || gpuScale < 1) {
      throw new IllegalArgumentException(
          "bestFit: the scale has cpu %s and gpu %s; use more than zero of both"
              .formatted(Resource.CPU.format(cpuScale), Resource.GPU.format(gpuScale)));
    }
  }

  @Override
  public String name() {
    return "bestFit";
  }

  @Override
  public Score unrounded() {
    return new BestFit(cpuScale, gpuScale, false);
  }

  @Override
  public boolean ratesFill() {
    return true;
  }

  @Override
  public NodeScore prepare(Pod pod, ClusterView cluster) {
    long cpu = pod.requests().get(Resource.CPU);
    long gpu = pod.requests().get(Resource.GPU);
    return (LocalScore)
        node -> {
          double cpuLeft = scaled(node.free(Resource.CPU) - cpu, cpuScale);
          double gpuLeft = scaled(node.free(Resource.GPU) - gpu, gpuScale);
          double points = 100 * (1 - (cpuLeft + gpuLeft) / 2);
          return whole ? (int) points : points;
        };
  }

  private static double scaled(long left, long scale) {
    return (double) Math.max(0, Math.min(left, scale)) / (double) scale;
  }
}
