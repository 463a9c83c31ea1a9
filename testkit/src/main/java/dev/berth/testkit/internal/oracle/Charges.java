package dev.berth.testkit.internal.oracle;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.NodeView;
import dev.berth.gang.model.Gang;
import java.util.List;
import java.util.stream.Stream;

/** What queues are charged. A card counts under {@code gpu}, and again under its model. */
record Charges(DispatchTrace trace) {
  /** For these pods, and for the cards that the exclusive ones keep idle. */
  Resources of(List<Placement> pods) {
    return ofPods(pods).plus(ofIdleCards(pods));
  }

  /** What some pods add to the charge for others. */
  Resources onTopOf(List<Placement> others, List<Placement> pods) {
    return of(Stream.concat(others.stream(), pods.stream()).toList()).minus(of(others));
  }

  Resources ofPods(List<Placement> pods) {
    Resources sum = Placements.cost(pods);
    for (Placement pod : pods) {
      Node node = trace.node(pod.node());
      for (Gpu card : node.gpus()) {
        if (pod.gpus().contains(card.index())) {
          sum = plus(sum, Resource.gpu(card.model()), new NodeUsage(node, List.of(pod)).cost(card));
        }
      }
    }
    return sum;
  }

  /** A gang that moves pays for the larger of its origin and its destination. */
  Resources ofIdleCards(List<Placement> pods) {
    Resources idle = Resources.none();
    for (Gang gang : trace.gangs().values()) {
      if (gang.exclusive().isPresent()) {
        List<Placement> own =
            pods.stream().filter(pod -> pod.gang().orElse("").equals(gang.name())).toList();
        Resources origin =
            idleAround(own.stream().filter(pod -> !Placements.isDestination(pod)).toList(), gang);
        Resources destination =
            idleAround(
                own.stream()
                    .filter(
                        pod ->
                            Placements.destinationOf(pod, trace.after())
                                .filter(own::contains)
                                .isEmpty())
                    .toList(),
                gang);
        idle = idle.plus(origin).plus(destination.minus(origin));
      }
    }
    return idle;
  }

  private Resources idleAround(List<Placement> pods, Gang gang) {
    return cardsAround(pods, gang.exclusive().orElseThrow()).minus(ofPods(pods));
  }

  private Resources cardsAround(List<Placement> pods, String level) {
    return pods.stream()
        .flatMap(pod -> ExclusiveRule.domainOf(trace, level, pod.node()).stream())
        .distinct()
        .flatMap(node -> node.gpus().stream())
        .map(
            card ->
                Resources.none()
                    .with(Resource.GPU, Gpu.WHOLE)
                    .with(Resource.gpu(card.model()), Gpu.WHOLE))
        .reduce(Resources.none(), Resources::plus);
  }

  private static Resources plus(Resources sum, Resource name, long amount) {
    return sum.with(name, sum.get(name) + amount);
  }

  static boolean isCards(Resource name) {
    return name.equals(Resource.GPU) || name.gpuModel().isPresent();
  }

  /** The most that some members may be charged, if they get cards of any one model. */
  Resources atMost(Resources requests) {
    Resources most = requests;
    for (NodeView node : trace.after().nodes()) {
      for (Gpu card : node.node().gpus()) {
        most = most.with(Resource.gpu(card.model()), requests.get(Resource.GPU));
      }
    }
    return most;
  }
}
