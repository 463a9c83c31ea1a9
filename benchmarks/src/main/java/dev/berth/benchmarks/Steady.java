package dev.berth.benchmarks;

import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** A benchmark on a cluster in steady state, which fails if that state drifts. */
@State(Scope.Thread)
public abstract class Steady extends Timed {
  BerthCluster cluster;

  abstract BerthCluster newCluster();

  @Setup
  @Initializer
  public void fill() {
    cluster = newCluster();
  }

  @TearDown(Level.Iteration)
  public void checkSteady() {
    cluster.checkSteady();
  }
}
