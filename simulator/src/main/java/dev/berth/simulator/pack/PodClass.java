package dev.berth.simulator.pack;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;

/** Pods by the cards they request. Classes may overlap, and later releases may add more. */
public enum PodClass {
  /** No card. */
  CPU_ONLY(0, 0),
  /** Less than one card. */
  SHARED_GPU(1, Gpu.WHOLE - 1),
  /** Exactly one card. */
  ONE_GPU(Gpu.WHOLE, Gpu.WHOLE),
  /** More than one card. */
  MULTI_GPU(Gpu.WHOLE + 1, Long.MAX_VALUE),
  /** Exactly eight cards: the part of {@link #MULTI_GPU} that needs a whole node. */
  EIGHT_GPU(8 * Gpu.WHOLE, 8 * Gpu.WHOLE);

  private final long least;
  private final long most;

  PodClass(long least, long most) {
    this.least = least;
    this.most = most;
  }

  boolean includes(Pod pod) {
    long demand = pod.requests().get(Resource.GPU);
    return demand >= least && demand <= most;
  }
}
