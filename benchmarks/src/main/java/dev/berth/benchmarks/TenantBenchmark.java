package dev.berth.benchmarks;

import dev.berth.gang.model.Action;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Guaranteed work among ten tenants at 80% fill. */
@State(Scope.Thread)
@Warmup(iterations = 15, time = 1) // Much code runs only once a gang, and is slow to be compiled.
public class TenantBenchmark extends Timed {
  private static final double FILL = 0.8;

  private TenantCluster cluster;

  @Setup
  @Initializer
  public void fill() {
    cluster = new TenantCluster(FILL);
  }

  @Benchmark
  public Action.Start pod() {
    return cluster.placeAndRelease();
  }

  /** Builds, admits and ends a gang of 64 pods of eight cards. */
  @Benchmark
  public Action.Start gang64() {
    String name = cluster.nextName();
    cluster.dispatcher.submit(cluster.gang64(name).build());
    Action.Start start = cluster.dispatchOneStart();
    cluster.dispatcher.withdraw(name);
    return start;
  }

  @TearDown(Level.Iteration)
  public void checkSteady() {
    cluster.checkFill(FILL);
  }
}
