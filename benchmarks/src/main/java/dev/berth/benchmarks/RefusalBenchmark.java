package dev.berth.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Refused;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.NodeView;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * A pod that fits none of plain's nodes, with its reasons as text. Three kinds take turns: one that
 * an emptied node would take, one with too many cards, and one with too much memory. So that no
 * answer can be remembered, each is of a new shape and follows a plain placement and release, which
 * are timed too.
 */
@State(Scope.Thread)
public class RefusalBenchmark extends Timed {
  private static final long GIBIBYTE = 1L << 30;

  private static final List<Shape> MISFITS =
      List.of(
          new Shape(0, 60_000, 767 * GIBIBYTE, 8),
          new Shape(1, 16_000, 128 * GIBIBYTE, 16),
          new Shape(2, 48_000, 1024 * GIBIBYTE, 0));

  private BerthCluster cluster;
  private long refused;

  @Setup
  @Initializer
  public void fill() {
    cluster = BerthCluster.plain(Workload.PLAIN_NODES);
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
    cluster.placeAndRelease();
    Shape kind = MISFITS.get((int) (refused++ % MISFITS.size()));
    Shape shape = new Shape(0, kind.millicores(), kind.bytes() + refused, kind.gpus());
    Decision decision = cluster.scheduler.schedule(shape.pod("misfit").build());
    checkState(decision instanceof Refused, "%s was placed", shape);
    return decision.explain();
  }

  @TearDown(Level.Iteration)
  public void checkSteady() {
    cluster.checkSteady();
  }
}
