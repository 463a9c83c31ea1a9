package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Refused;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;
import java.util.List;
import java.util.function.UnaryOperator;
import org.openjdk.jmh.annotations.Benchmark;

/**
 * A pod that fits none of plain's nodes, with its reasons as text. Three kinds take turns: one that
 * an emptied node would take, one with too many cards, and one with too much memory. So that no
 * answer can be remembered, each is of a new shape and follows a plain placement and release, which
 * are timed too.
 */
public class RefusalBenchmark extends Steady {
  private static final String POOL = "pool";
  private static final long GIBIBYTE = 1L << 30;

  private static final List<Shape> MISFITS =
      List.of(
          new Shape(0, 60_000, 767 * GIBIBYTE, 8),
          new Shape(1, 16_000, 128 * GIBIBYTE, 16),
          new Shape(2, 48_000, 1024 * GIBIBYTE, 0));

  private long refused;

  @Override
  public Node node(Machine machine, int index) {
    return machine.node().label(POOL, "main").build();
  }

  @Override
  void prepare() {
    // Packing keeps some of the largest nodes empty, and those would take the first kind.
    for (NodeView node : cluster.scheduler.snapshot().nodes()) {
      if (node.allocatable(Resource.MEMORY) >= MISFITS.get(0).bytes()) {
        Pod agent = Pod.builder("agent-" + node.name()).memory("1Gi").build();
        cluster.scheduler.bind(agent, node.name());
      }
    }
  }

  @Benchmark
  public String refuse() {
    return refuse(pod -> pod);
  }

  /** The same pods with a node selector that every node matches, which no column describes. */
  @Benchmark
  public String refuseWithSelector() {
    return refuse(pod -> pod.nodeSelector(POOL, "main"));
  }

  private String refuse(UnaryOperator<Pod.Builder> rules) {
    cluster.placeAndRelease();
    Shape kind = MISFITS.get((int) (refused++ % MISFITS.size()));
    Shape shape = new Shape(0, kind.millicores(), kind.bytes() + refused, kind.gpus());
    Decision decision = cluster.scheduler.schedule(rules.apply(shape.pod("misfit")).build());
    checkState(decision instanceof Refused, "%s was placed", shape);
    return decision.explain();
  }
}
