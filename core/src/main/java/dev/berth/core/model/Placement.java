package dev.berth.core.model;

import java.util.List;
import java.util.Optional;

/**
 * The node and cards that a pod has. Immutable, and equal to another if all its values are. Berth
 * implements this; users only read it.
 */
public interface Placement {
  /** Where a pod is in its life. Every state holds its room. */
  enum State {
    /** Promised to a pod that cannot start yet. */
    RESERVED,
    /** Decided, and not yet confirmed by the host. */
    STARTING,
    RUNNING,
    /** On its way out. */
    TERMINATING
  }

  Pod pod();

  /** The name of its gang. Empty in a {@code Scheduler}, which has none. */
  default Optional<String> gang() {
    return pod().gang().map(GangInfo::name);
  }

  /** The node's name. */
  String node();

  State state();

  /** The cards of each of {@link Pod#gpuClaims}, in that order. Store these to restore the pod. */
  List<GpuSet> gpusByClaim();

  /** All the pod's cards. */
  GpuSet gpus();

  /** The devices of its {@link Pod#deviceClaims}. Their cards are among {@link #gpus}. */
  default List<AllocatedDevice> devices() {
    return List.of();
  }

  /** Whether the cards are a guess, made for a pod that was reported without any. They may move. */
  boolean provisional();

  /** What the cards cost for quota, in thousandths; see {@link GpuClaim#costOn}. */
  long gpuCost();
}
