package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.List;

/** Questions about placements. */
public final class Placements {
  private Placements() {}

  public static boolean isReserved(Placement placement) {
    return placement.state() == Placement.State.RESERVED;
  }

  /** Whether the pod is starting or running. */
  public static boolean isLive(Placement placement) {
    return !isReserved(placement) && placement.state() != Placement.State.TERMINATING;
  }

  /** What a queue is charged for these. */
  static Resources cost(List<Placement> placements) {
    return placements.stream()
        .map(held -> held.pod().requests().with(Resource.GPU, held.gpuCost()))
        .reduce(Resources.none(), Resources::plus);
  }
}
