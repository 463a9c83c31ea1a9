package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.ClusterView;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.Optional;

/** Questions about placements. */
public final class Placements {
  private static final String PLACEHOLDER = "replacement of ";

  private static final String DESTINATION = "destination of ";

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

  /** Whether it is room that is kept for a lost member's replacement, and so no pod. */
  public static boolean isPlaceholder(Placement placement) {
    return placement.pod().name().startsWith(PLACEHOLDER);
  }

  /**
   * Whether it is a gang's pod, placeholder or destination. The pods' names begin with their
   * gang's.
   */
  static boolean isOf(Gang gang, Placement placement) {
    String prefix =
        isPlaceholder(placement) ? PLACEHOLDER : isDestination(placement) ? DESTINATION : "";
    return placement.pod().name().startsWith(prefix + gang.name() + "-");
  }

  /** Whether it is room that is reserved for a moved pod's replacement, and so no pod. */
  public static boolean isDestination(Placement placement) {
    return placement.pod().name().startsWith(DESTINATION);
  }

  /** The room that is reserved for a pod which a move has stopped. */
  static Optional<Placement> destinationOf(Placement pod, ClusterView cluster) {
    return cluster.placement(DESTINATION + pod.pod().name()).filter(Placements::isReserved);
  }

  /** The destinations of a gang's moved pods, as far as no replacement has claimed them. */
  public static List<Placement> destinationsOf(Gang gang, ClusterView cluster) {
    String prefix = DESTINATION + gang.name() + "-";
    return !gang.movable()
        ? List.of()
        : cluster.placements().stream()
            .filter(held -> held.pod().name().startsWith(prefix))
            .toList();
  }

  /** The room that is kept for a gang's replacements. */
  public static List<Placement> keptFor(Gang gang, ClusterView cluster) {
    return cluster.placements().stream()
        .filter(held -> isPlaceholder(held) && isOf(gang, held))
        .toList();
  }
}
