package dev.berth.core.decision;

import static java.util.Objects.requireNonNull;

import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;

/** The pod has a node, or after a dry run would have. */
public record Placed(Placement placement) implements Decision {
  public Placed {
    requireNonNull(placement, "placement");
  }

  @Override
  public Pod pod() {
    return placement.pod();
  }

  /** The node's name. */
  public String node() {
    return placement.node();
  }

  /** All the pod's cards; {@link Placement#gpusByClaim} has them by container. */
  public GpuSet gpus() {
    return placement.gpus();
  }

  @Override
  public String explain() {
    return pod().name() + " goes to " + node() + (gpus().isEmpty() ? "" : ", gpus " + gpus());
  }
}
