package dev.berth.benchmarks;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Plain, but each pod belongs to one of 100 applications. It must keep its application within a
 * skew of one over ten zones, and may not share a node with another of its pods.
 */
public class SpreadBenchmark extends Steady {
  private static final String APP = "app";
  private static final String ZONE = "topology.kubernetes.io/zone";

  private static final int APPLICATIONS = 100;
  private static final int ZONES = 10;

  private record Application(String name, Spread spread, PodAffinity apart) {
    static Application named(String name) {
      Selector own = Selector.of(APP, name);
      return new Application(
          name, Spread.of(own, ZONE, 1), PodAffinity.awayFrom(own, Node.HOSTNAME));
    }
  }

  private final SplittableRandom random = new SplittableRandom(Workload.SEED + 4);
  private final List<Application> all =
      IntStream.range(0, APPLICATIONS).mapToObj(i -> Application.named("app-" + i)).toList();

  @Override
  public Node node(Machine machine, int index) {
    return machine.node().label(ZONE, "zone-" + index % ZONES).build();
  }

  @Override
  public Pod pod(String name, Shape shape) {
    Application app = all.get(random.nextInt(APPLICATIONS));
    return shape
        .pod(name)
        .label(APP, app.name())
        .spread(app.spread())
        .podAffinity(app.apart())
        .build();
  }
}
