package dev.berth.benchmarks;

import dev.berth.core.decision.Placed;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The plain workload in steady state, as a subclass varies it. It fails if that state drifts. */
@State(Scope.Thread)
public abstract class Steady extends Timed implements Variation {
  BerthCluster cluster;

  int nodeCount() {
    return Workload.PLAIN_NODES;
  }

  /** Adds what else the cluster needs once it is filled. */
  void prepare() {}

  @Setup
  @Initializer
  public void fill() {
    cluster = BerthCluster.filled(nodeCount(), this);
    prepare();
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
