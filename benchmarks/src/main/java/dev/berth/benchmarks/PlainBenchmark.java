package dev.berth.benchmarks;

import dev.berth.core.decision.Placed;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;

/** One successful placement and release with the default profile. */
public class PlainBenchmark extends Steady {
  @Param("" + Workload.PLAIN_NODES)
  int nodes;

  @Override
  BerthCluster newCluster() {
    return BerthCluster.plain(nodes);
  }

  @Benchmark
  public Placed placeAndRelease() {
    return cluster.placeAndRelease();
  }
}
