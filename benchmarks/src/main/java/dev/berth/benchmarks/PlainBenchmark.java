package dev.berth.benchmarks;

import dev.berth.core.decision.Placed;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** One successful placement and release with the default profile. */
@State(Scope.Thread)
public class PlainBenchmark extends Timed {
  @Param("" + Workload.PLAIN_NODES)
  int nodes;

  private BerthCluster cluster;

  @Setup
  @Initializer
  public void fill() {
    cluster = BerthCluster.plain(nodes);
  }

  @Benchmark
  public Placed placeAndRelease() {
    return cluster.placeAndRelease();
  }

  @TearDown(Level.Iteration)
  public void checkSteady() {
    cluster.checkSteady();
  }
}
